package fstree

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Owner is a numeric user and group. Either may be NoID, for "leave as it is".
type Owner struct{ UID, GID uint32 }

// NoID is chown's -1.
const NoID = math.MaxUint32

// NoOwner changes neither the user nor the group.
var NoOwner = Owner{NoID, NoID}

// Or fills what is not set from fallback.
func (o Owner) Or(fallback Owner) Owner {
	if o.UID == NoID {
		o.UID = fallback.UID
	}
	if o.GID == NoID {
		o.GID = fallback.GID
	}
	return o
}

// Changes reports whether a chown to o would change the owner present.
func (o Owner) Changes(present Owner) bool { return o.Or(present) != present }

// String is chown's notation.
func (o Owner) String() string {
	text := ""
	if o.UID != NoID {
		text = fmt.Sprint(o.UID)
	}
	if o.GID != NoID {
		text += fmt.Sprint(":", o.GID)
	}
	return text
}

// ParseID reads the number of a user or group.
func ParseID(text string) (id uint32, ok bool) {
	number, err := strconv.ParseUint(text, 10, 32)
	return uint32(number), err == nil && number != NoID
}

// Database names the file that lists users or groups.
type Database string

// The two databases that a copy uses.
const (
	Users  Database = "/etc/passwd"
	Groups Database = "/etc/group"
)

// User is who works at a destination. A plan leaves out what that user is not permitted, or a copy would report a
// change on every run.
type User struct {
	Owner
	Groups       []uint32
	Capabilities uint64
}

// Linux's capability bits.
const (
	capChown       = 1 << 0
	capDACOverride = 1 << 1
	capFowner      = 1 << 3
)

// Superuser is permitted everything. It also stands in for a user who is not known, so that all is tried.
var Superuser = User{Capabilities: math.MaxUint64}

// IgnoresModes reports whether the user may read, write and search whatever the mode says.
func (u User) IgnoresModes() bool { return u.Capabilities&capDACOverride != 0 }

// MayChmod reports whether the user may change an entry's mode.
func (u User) MayChmod(e Entry) bool { return u.Capabilities&capFowner != 0 || e.Owner.UID == u.UID }

// MayChown reports whether the user may change an entry's owner from one to another.
func (u User) MayChown(from, to Owner) bool {
	to = to.Or(from)
	if to == from || u.Capabilities&capChown != 0 {
		return true
	}
	return from.UID == u.UID && to.UID == u.UID && u.isInGroup(to.GID)
}

// MayWrite goes by the entry's mode and owner.
func (u User) MayWrite(e Entry) bool { return u.hasPermission(OwnerWrite, e) }

// MayRead goes by the entry's mode and owner.
func (u User) MayRead(e Entry) bool { return u.hasPermission(OwnerRead, e) }

func (u User) isInGroup(gid uint32) bool { return gid == u.GID || slices.Contains(u.Groups, gid) }

// hasPermission takes a permission as the owner's bit.
func (u User) hasPermission(ownerBit uint32, e Entry) bool {
	switch {
	case u.IgnoresModes():
		return true
	case e.Owner.UID == u.UID:
		return e.Mode&ownerBit != 0
	case u.isInGroup(e.Owner.GID):
		return e.Mode&(ownerBit>>3) != 0
	default:
		return e.Mode&(ownerBit>>6) != 0
	}
}

// ParseProcStatus reads a process's user from the text of /proc/PID/status.
func ParseProcStatus(text string) (user User, ok bool) {
	ids := map[string][]uint32{}
	for line := range strings.Lines(text) {
		name, values, _ := strings.Cut(line, ":")
		if name == "CapEff" {
			user.Capabilities, _ = strconv.ParseUint(strings.TrimSpace(values), 16, 64) // none, if it is garbled
		}
		for value := range strings.FieldsSeq(values) {
			if id, ok := ParseID(value); ok {
				ids[name] = append(ids[name], id)
			}
		}
	}
	const effective = 1
	if len(ids["Uid"]) <= effective || len(ids["Gid"]) <= effective {
		return User{}, false
	}
	user.Owner = Owner{ids["Uid"][effective], ids["Gid"][effective]}
	user.Groups = ids["Groups"]
	return user, true
}
