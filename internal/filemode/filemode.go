// Package filemode reads a mode as Ansible's file modules take it: a number, octal digits or chmod's symbols.
package filemode

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const all = 0o7777

// Mode is a change to permission bits. The zero value changes nothing.
type Mode struct {
	exact   *uint32
	actions []action
}

// action is one operator of a clause: "u+x-w" has two.
type action struct {
	who      string
	operator byte
	what     string
}

var (
	octalDigits = regexp.MustCompile(`^(0[oO])?([0-7]+)$`)
	clause      = regexp.MustCompile(`^([ugoa]*)((?:[-+=][rwxXstugo]*)+)$`)
	operation   = regexp.MustCompile(`[-+=][^-+=]*`)
)

// Parse takes a decoded JSON value. nil gives the zero Mode.
func Parse(value any) (Mode, error) {
	switch v := value.(type) {
	case nil:
		return Mode{}, nil
	case float64:
		// Read as Ansible would, these give the sticky bit and a file that its owner cannot write.
		if v > 0o777 && v <= 777 {
			return Mode{}, fmt.Errorf(`%v is a decimal number, and would mean %#o; write "0%[1]v", in quotes`, v, int(v))
		}
		if v >= 0 && v <= all && v == math.Trunc(v) {
			return Mode{exact: new(uint32(v))}, nil
		}
	case string:
		if m, ok := parseText(strings.TrimSpace(v)); ok {
			return m, nil
		}
	}
	return Mode{}, fmt.Errorf(`%#v is neither octal, like "0644", nor symbolic, like "u=rw,go=r"`, value)
}

func parseText(text string) (Mode, bool) {
	if digits := octalDigits.FindStringSubmatch(text); digits != nil {
		bits, err := strconv.ParseUint(digits[2], 8, 12)
		return Mode{exact: new(uint32(bits))}, err == nil
	}
	var m Mode
	for written := range strings.SplitSeq(text, ",") {
		parts := clause.FindStringSubmatch(strings.TrimSpace(written))
		if parts == nil {
			return Mode{}, false
		}
		for _, op := range operation.FindAllString(parts[2], -1) {
			m.actions = append(m.actions, action{who: parts[1], operator: op[0], what: op[1:]})
		}
	}
	return m, true
}

// IsSet reports whether a mode was given.
func (m Mode) IsSet() bool { return m.exact != nil || m.actions != nil }

// Apply returns what becomes of bits. The umask limits only the clauses that name nobody, like "+x".
func (m Mode) Apply(bits uint32, isDirectory bool, umask uint32) uint32 {
	if m.exact != nil {
		return *m.exact
	}
	for _, a := range m.actions {
		scope := a.scope()
		named := a.bits(bits, isDirectory) & scope
		if a.who == "" {
			named &^= umask
		}
		switch a.operator {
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
	scopes      = map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': all}
	permissions = map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 's': 0o6000, 't': 0o1000}
	shifts      = map[rune]int{'u': 6, 'g': 3, 'o': 0}
)

func (a action) scope() (scope uint32) {
	if a.who == "" {
		return all
	}
	for _, who := range a.who {
		scope |= scopes[who]
	}
	return scope
}

// bits are those that the action names, for all three classes.
func (a action) bits(present uint32, isDirectory bool) (bits uint32) {
	for _, letter := range a.what {
		bits |= permissions[letter]
		if shift, copies := shifts[letter]; copies {
			bits |= present >> shift & 7 * 0o111
		}
		if letter == 'X' && (isDirectory || present&0o111 != 0) {
			bits |= 0o111
		}
	}
	return bits
}
