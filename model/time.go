package model

import "time"

// SecondsPerDay converts between a Date and an Instant.
const SecondsPerDay = 86400

// ParseTimestamp reads an ISO 8601 date or timestamp: RFC 3339, with a space for
// the T, and with the seconds or the zone left out. It returns a Date, a Local
// or an Instant. MySQL's zero date is null. This is the hottest conversion of a
// run, and time.Parse can neither take all these spellings nor tell the precision.
func ParseTimestamp(b []byte) (v Value, ok bool) {
	ok = v.SetTimestamp(b)
	return v, ok
}

// SetTimestamp is ParseTimestamp in place. If it fails, it leaves v as it is.
func (v *Value) SetTimestamp(b []byte) bool {
	if len(b) < 10 || b[4] != '-' || b[7] != '-' {
		return false
	}
	century, year, month, day := twoDigits(b), twoDigits(b[2:]), twoDigits(b[5:]), twoDigits(b[8:])
	kind, c, ok := Date, clock{}, century|year|month|day >= 0
	if len(b) > 10 && ok {
		kind, c, ok = parseTimeOfDay(b[10:])
	}
	if !ok {
		return false
	}
	days, ok := civilDays(century*100+year, month, day)
	switch {
	case century|year|month|day == 0 && c.seconds == 0 && c.nanos == 0:
		v.SetNumbers(Null, 0, 0, 0)
	case !ok:
		return false
	case kind == Date:
		v.SetNumbers(Date, 0, days, 0)
	default:
		v.SetNumbers(kind, c.prec, days*SecondsPerDay+c.seconds, c.nanos)
	}
	return true
}

// clock is a time since midnight.
type clock struct {
	seconds int64
	nanos   int32
	prec    int8
}

// parseTimeOfDay reads what follows a date. With a zone, it gives an Instant.
func parseTimeOfDay(b []byte) (Kind, clock, bool) {
	if len(b) < 6 || b[0] != 'T' && b[0] != ' ' && b[0] != 't' {
		return Null, clock{}, false
	}
	hour := twoDigits(b[1:])
	c, rest, ok := parseAfterHour(b[3:])
	c.seconds += int64(hour) * 3600
	if ok = ok && hour >= 0 && hour <= 23; !ok || len(rest) == 0 {
		return Local, c, ok
	}
	offset, ok := parseOffset(rest)
	c.seconds -= offset
	return Instant, c, ok
}

// parseAfterHour reads :MM[:SS[.fraction]]. Writers drop trailing zeros, so the
// precision is the next of 3, 6 and 9 digits.
func parseAfterHour(b []byte) (c clock, rest []byte, ok bool) {
	if len(b) < 3 || b[0] != ':' {
		return c, nil, false
	}
	minute, second := twoDigits(b[1:]), 0
	if b = b[3:]; len(b) >= 3 && b[0] == ':' {
		second, b = twoDigits(b[1:]), b[3:]
		if len(b) > 1 && (b[0] == '.' || b[0] == ',') && b[1]-'0' <= 9 {
			digits, unit := 0, int32(time.Second)
			for b = b[1:]; len(b) > 0 && b[0]-'0' <= 9; b = b[1:] {
				unit /= 10
				c.nanos += unit * int32(b[0]-'0')
				digits++
			}
			c.prec = int8(min(9, (digits+2)/3*3))
		}
	}
	c.seconds = int64(minute*60 + second)
	return c, b, minute|second >= 0 && minute < 60 && second < 60
}

func parseOffset(b []byte) (seconds int64, ok bool) {
	if b[0] == ' ' {
		b = b[1:]
	}
	if s := string(b); s == "Z" || s == "z" || s == "UTC" {
		return 0, true
	}
	if len(b) < 3 || b[0] != '+' && b[0] != '-' {
		return 0, false
	}
	hours, minutes := twoDigits(b[1:]), -1
	switch {
	case len(b) == 3:
		minutes = 0
	case len(b) == 5:
		minutes = twoDigits(b[3:])
	case len(b) == 6 && b[3] == ':':
		minutes = twoDigits(b[4:])
	}
	if seconds = int64(hours*3600 + minutes*60); b[0] == '-' {
		seconds = -seconds
	}
	return seconds, hours|minutes >= 0 && hours < 24 && minutes < 60
}

// ParseTime reads [-]H:MM[:SS[.fraction]], with up to four digits of hours.
func ParseTime(b []byte) (Value, bool) {
	sign := int64(1)
	if len(b) > 0 && b[0] == '-' {
		sign, b = -1, b[1:]
	}
	var hours int64
	n := 0
	for ; n < len(b) && n < 4 && b[n]-'0' <= 9; n++ {
		hours = hours*10 + int64(b[n]-'0')
	}
	c, rest, ok := parseAfterHour(b[n:])
	nanos := (hours*3600+c.seconds)*int64(time.Second) + int64(c.nanos)
	return Value{Kind: Time, I: sign * nanos, Prec: c.prec}, ok && n > 0 && len(rest) == 0
}

// Unit returns the step of a time that is kept to the given precision.
func Unit(prec int8) time.Duration {
	if prec == Minutes {
		return time.Minute
	}
	unit := time.Second
	for range min(prec, 9) {
		unit /= 10
	}
	return unit
}

func twoDigits(b []byte) int {
	high, low := b[0]-'0', b[1]-'0'
	if high > 9 || low > 9 {
		return -1
	}
	return int(high)*10 + int(low)
}

// civilDays returns a date's days since the epoch, and whether there is such a date.
// It counts from March of year -400, so that a leap day ends its year.
func civilDays(year, month, day int) (int64, bool) {
	if month < 1 || month > 12 || day < 1 || day > 28 && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return 0, false
	}
	const epoch = 865_565
	months := uint32((year+400)*12 + month - 3)
	years := months / 12
	return int64(365*years+years/4-years/100+years/400+(153*(months%12)+2)/5) + int64(day-1-epoch), true
}
