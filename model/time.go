package model

import "time"

// SecondsPerDay converts between a Date and an Instant.
const SecondsPerDay = 86400

// ParseTimestamp reads an ISO 8601 date or timestamp: RFC 3339, with a space for
// the T, and with the seconds or the zone left out. It returns a Date, a Local
// or an Instant. MySQL's zero date is null. This is the hottest conversion of a
// run, and time.Parse can neither take all these spellings nor tell the precision.
func ParseTimestamp(b []byte) (Value, bool) {
	if len(b) < 10 || b[4] != '-' || b[7] != '-' {
		return Value{}, false
	}
	century, year, month, day := twoDigits(b), twoDigits(b[2:]), twoDigits(b[5:]), twoDigits(b[8:])
	if century|year|month|day < 0 {
		return Value{}, false
	}
	v, seconds := Value{Kind: Date}, int64(0)
	if len(b) > 10 {
		var ok bool
		if v, ok = parseTimeOfDay(b[10:]); !ok {
			return Value{}, false
		}
		seconds = v.I
	}
	if century|year|month|day == 0 {
		return Value{}, seconds == 0 && v.Nanos == 0
	}
	days, ok := civilDays(century*100+year, month, day)
	if v.I = days; v.Kind != Date {
		v.I = days*SecondsPerDay + seconds
	}
	return v, ok
}

// parseTimeOfDay reads what follows a date, as a time on 1 January 1970.
func parseTimeOfDay(b []byte) (Value, bool) {
	if len(b) < 6 || b[0] != 'T' && b[0] != ' ' && b[0] != 't' {
		return Value{}, false
	}
	hour := twoDigits(b[1:])
	v, rest, ok := parseAfterHour(b[3:])
	if !ok || hour < 0 || hour > 23 {
		return Value{}, false
	}
	v.Kind, v.I = Local, v.I+int64(hour)*3600
	if len(rest) > 0 {
		offset, ok := parseOffset(rest)
		v.Kind, v.I = Instant, v.I-offset
		return v, ok
	}
	return v, true
}

// parseAfterHour reads :MM[:SS[.fraction]] into I, Nanos and Prec. Writers drop
// trailing zeros, so the precision is the next of 3, 6 and 9 digits.
func parseAfterHour(b []byte) (v Value, rest []byte, ok bool) {
	if len(b) < 3 || b[0] != ':' {
		return v, nil, false
	}
	minute, second := twoDigits(b[1:]), 0
	if b = b[3:]; len(b) >= 3 && b[0] == ':' {
		second, b = twoDigits(b[1:]), b[3:]
		if len(b) > 1 && (b[0] == '.' || b[0] == ',') && b[1]-'0' <= 9 {
			digits, unit := 0, int32(time.Second)
			for b = b[1:]; len(b) > 0 && b[0]-'0' <= 9; b = b[1:] {
				unit /= 10
				v.Nanos += unit * int32(b[0]-'0')
				digits++
			}
			v.Prec = int8(min(9, (digits+2)/3*3))
		}
	}
	v.I = int64(minute*60 + second)
	return v, b, minute|second >= 0 && minute < 60 && second < 60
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
	v, rest, ok := parseAfterHour(b[n:])
	nanos := (hours*3600+v.I)*int64(time.Second) + int64(v.Nanos)
	return Value{Kind: Time, I: sign * nanos, Prec: v.Prec}, ok && n > 0 && len(rest) == 0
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
