package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Containers often have no zone database.
)

var zoneOffset = regexp.MustCompile(`^(?:UTC|GMT)?([-+])(\d\d?)(?::?([0-5]\d))?$`)

// LoadZone returns the zone of an IANA name or of an offset such as +03:00. The
// empty name is UTC. "Local" is refused, since workers would disagree on it.
func LoadZone(name string) (*time.Location, error) {
	const furthestHours = 18
	upper := strings.ToUpper(name)
	switch upper {
	case "", "UTC", "Z":
		return time.UTC, nil
	case "LOCAL", "LOCALTIME", "SYSTEM":
		return nil, fmt.Errorf("the zone %q differs from machine to machine; name one, such as Europe/Berlin or +03:00", name)
	}
	if m := zoneOffset.FindStringSubmatch(upper); m != nil {
		hours, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + "0" + m[3])
		if max(hours, -hours) <= furthestHours {
			return time.FixedZone(name, hours*3600+minutes*60), nil
		}
	} else if zone, err := time.LoadLocation(name); err == nil {
		return zone, nil
	}
	return nil, fmt.Errorf("unknown time zone %q; write a name such as America/New_York, in that letter case, or an offset such as +03:00", name)
}
