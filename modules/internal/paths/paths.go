// Package paths checks the options that name a file, on the module's host or in a container.
package paths

import (
	"fmt"
)

// longest is Linux's PATH_MAX, less the closing NUL.
const longest = 4095

// CheckLength refuses a path that no system call would take. path is nil for an option that is not set.
func CheckLength(option string, path *string) error {
	if path == nil || len(*path) <= longest {
		return nil
	}
	return fmt.Errorf("%s is too long: it has %d bytes, and the system's limit for a path is %d. It begins with %.60q", option, len(*path), longest, *path)
}
