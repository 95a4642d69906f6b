package fstree

import (
	"regexp"
	"strconv"
	"strings"
)

// ModeChange is what chmod takes: octal digits or symbols. The zero value changes nothing.
type ModeChange struct {
	exact   *uint32
	actions []modeAction
}

// modeAction is one operator of a symbolic clause: "u+x-w" has two.
type modeAction struct {
	who      string
	operator byte
	what     string
}

var (
	octalMode     = regexp.MustCompile(`^(0[oO])?([0-7]+)$`)
	modeClause    = regexp.MustCompile(`^([ugoa]*)((?:[-+=][rwxXstugo]*)+)$`)
	modeOperation = regexp.MustCompile(`[-+=][^-+=]*`)
)

// ExactMode returns the change that sets all bits.
func ExactMode(bits uint32) ModeChange { return ModeChange{exact: &bits} }

// ParseModeChange reads a text like "0644" or "u=rw,go=r".
func ParseModeChange(text string) (change ModeChange, ok bool) {
	if digits := octalMode.FindStringSubmatch(strings.TrimSpace(text)); digits != nil {
		bits, err := strconv.ParseUint(digits[2], 8, 12)
		return ExactMode(uint32(bits)), err == nil
	}
	for clause := range strings.SplitSeq(text, ",") {
		parts := modeClause.FindStringSubmatch(strings.TrimSpace(clause))
		if parts == nil {
			return ModeChange{}, false
		}
		for _, operation := range modeOperation.FindAllString(parts[2], -1) {
			change.actions = append(change.actions, modeAction{parts[1], operation[0], operation[1:]})
		}
	}
	return change, true
}

// IsSet reports whether this is any change.
func (c ModeChange) IsSet() bool { return c.exact != nil || c.actions != nil }

// Apply returns what becomes of bits. The umask limits only the clauses that name nobody, like "+x".
func (c ModeChange) Apply(bits uint32, isDir bool, umask uint32) uint32 {
	if c.exact != nil {
		return *c.exact
	}
	for _, action := range c.actions {
		scope := action.scope()
		named := action.bits(bits, isDir) & scope
		if action.who == "" {
			named &^= umask
		}
		switch action.operator {
		case '+':
			bits |= named
		case '-':
			bits &^= named
		default:
			bits = bits&^scope | named
		}
	}
	return bits
}

var (
	classBits      = map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': allModeBits}
	permissionBits = map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000}
	classShifts    = map[rune]int{'u': 6, 'g': 3, 'o': 0}
)

// scope returns the bits of the classes that the action is for.
func (a modeAction) scope() (scope uint32) {
	if a.who == "" {
		return allModeBits
	}
	for _, who := range a.who {
		scope |= classBits[who]
	}
	return scope
}

// bits returns those that the action names, for all three classes.
func (a modeAction) bits(present uint32, isDir bool) (bits uint32) {
	for _, letter := range a.what {
		bits |= permissionBits[letter]
		if shift, copiesClass := classShifts[letter]; copiesClass {
			bits |= (present >> shift & 7) * 0o111
		}
		if letter == 'X' && (isDir || present&0o111 != 0) {
			bits |= 0o111
		}
	}
	return bits
}
