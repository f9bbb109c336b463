package config

import "github.com/robfig/cron/v3"

// Schedule is a parsed cron expression.
type Schedule struct {
	cron.Schedule
	Spec string
}
