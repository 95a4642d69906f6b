package transfer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// owner is a numeric user and group. Either may be unset, for "leave as it is".
type owner struct{ uid, gid uint32 }

const unset = math.MaxUint32

var nobody = owner{unset, unset}

// over fills what is unset from base.
func (o owner) over(base owner) owner {
	if o.uid == unset {
		o.uid = base.uid
	}
	if o.gid == unset {
		o.gid = base.gid
	}
	return o
}

// String is chown's notation.
func (o owner) String() string {
	text := ""
	if o.uid != unset {
		text = fmt.Sprint(o.uid)
	}
	if o.gid != unset {
		text += fmt.Sprint(":", o.gid)
	}
	return text
}

// identity is who works at the destination. The planner leaves out what that user is not permitted, or a
// copy would never stop reporting a change.
type identity struct {
	owner
	groups       []uint32
	capabilities uint64
}

// Linux's capability bits.
const (
	capChown       = 1 << 0
	capDACOverride = 1 << 1
	capFowner      = 1 << 3
)

// omnipotent stands in for a user who is not known: everything is tried.
var omnipotent = identity{capabilities: math.MaxUint64}

func (u identity) inGroup(gid uint32) bool { return gid == u.gid || slices.Contains(u.groups, gid) }

func (u identity) mayChmod(e entry) bool {
	return u.capabilities&capFowner != 0 || e.owner.uid == u.uid
}

func (u identity) mayChown(from, to owner) bool {
	to = to.over(from)
	return to == from || u.capabilities&capChown != 0 || (from.uid == u.uid && to.uid == u.uid && u.inGroup(to.gid))
}

func (u identity) mayWriteTo(e entry) bool { return u.has(ownerWrite, e) }

func (u identity) mayRead(e entry) bool { return u.has(ownerRead, e) }

// has takes a permission as the owner's bit.
func (u identity) has(permission uint32, e entry) bool {
	switch {
	case e.owner.uid == u.uid:
	case u.inGroup(e.owner.gid):
		permission >>= 3
	default:
		permission >>= 6
	}
	return u.capabilities&capDACOverride != 0 || e.mode&permission != 0
}

// parseIdentity reads the format of /proc/self/status.
func parseIdentity(text string) (identity, bool) {
	ids := map[string][]uint32{}
	var u identity
	for line := range strings.Lines(text) {
		name, values, _ := strings.Cut(line, ":")
		if name == "CapEff" {
			u.capabilities, _ = strconv.ParseUint(strings.TrimSpace(values), 16, 64) // none, if it is garbled
		}
		for value := range strings.FieldsSeq(values) {
			if id, ok := parseID(value); ok {
				ids[name] = append(ids[name], id)
			}
		}
	}
	const effective = 1
	if len(ids["Uid"]) <= effective || len(ids["Gid"]) <= effective {
		return identity{}, false
	}
	u.owner, u.groups = owner{ids["Uid"][effective], ids["Gid"][effective]}, ids["Groups"]
	return u, true
}

func parseID(text string) (uint32, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return uint32(id), err == nil && id != unset
}

// database names the file that lists users or groups.
type database string

const (
	users  database = "/etc/passwd"
	groups database = "/etc/group"
)

// findID looks a name up in the text of a database, and returns its number as it is written there.
func findID(text, name string) string {
	for line := range strings.Lines(text) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) > 2 && fields[0] == name {
			return fields[2]
		}
	}
	return ""
}

// resolveOwner turns the options owner and group into numbers.
func resolveOwner(dest destination, o Options) (owner, error) {
	resolve := func(option, name string, in database) (uint32, error) {
		if name = strings.TrimSpace(name); name == "" {
			return unset, nil
		}
		if id, ok := parseID(name); ok {
			return id, nil
		}
		number, err := dest.lookUp(in, name)
		id, ok := parseID(number)
		if err == nil && !ok {
			err = fmt.Errorf("the %s %q is not in the destination's %s; give a name from there, or a number", option, name, in)
		}
		return id, err
	}
	uid, err := resolve("owner", o.Owner, users)
	if err != nil {
		return nobody, err
	}
	gid, err := resolve("group", o.Group, groups)
	return owner{uid, gid}, err
}
