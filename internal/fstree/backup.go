package fstree

import (
	"fmt"
	"regexp"
	"time"
)

// BackupSuffix ends the name of a backup, as in ansible.builtin.copy. Its form is a stored format.
func BackupSuffix(pid int, now time.Time) string {
	return fmt.Sprintf(".%d.%s~", pid, now.Format("2006-01-02@15:04:05"))
}

var backupName = regexp.MustCompile(`[^/]\.\d+\.\d{4}-\d\d-\d\d@\d\d:\d\d:\d\d~$`)

// IsBackup reports whether an entry is named as the backup of a file or a link is.
func (e Entry) IsBackup() bool { return e.Kind != Dir && backupName.MatchString(e.Path) }
