package job

// SetBucketLimits shrinks the second step's chunks, so that a small run splits its buckets.
func (e *Engine) SetBucketLimits(pairSize, maxBucket int64) { e.limits = limits{pairSize, maxBucket} }
