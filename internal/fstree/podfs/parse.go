package podfs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// recordEnd is in no path.
const recordEnd = "//\n"

// parseEntries reads the records that stat prints in the format of podfs.sh.
func parseEntries(r io.Reader, found func(fstree.Entry) error) error {
	records := bufio.NewScanner(r)
	records.Split(func(data []byte, _ bool) (int, []byte, error) {
		if record, _, isWhole := bytes.Cut(data, []byte(recordEnd)); isWhole {
			return len(record) + len(recordEnd), record, nil
		}
		return 0, nil, nil
	})
	for records.Scan() {
		entry, ok := parseEntry(records.Text())
		if !ok {
			return fmt.Errorf("the container's stat printed %.200q, which is not the format asked for", records.Text())
		}
		if err := found(entry); err != nil {
			return err
		}
	}
	return records.Err()
}

func parseEntry(record string) (entry fstree.Entry, ok bool) {
	parts := strings.SplitN(record, "|", 4)
	fields := strings.Split(parts[0], " ")
	if len(parts) != 4 || len(fields) != 6 {
		return fstree.Entry{}, false
	}
	mode, modeErr := strconv.ParseUint(fields[0], 16, 32)
	size, sizeErr := strconv.ParseUint(fields[1], 10, 62) // leaves room to add to it
	uid, uidErr := strconv.ParseUint(fields[2], 10, 32)
	gid, gidErr := strconv.ParseUint(fields[3], 10, 32)
	device, deviceErr := strconv.ParseUint(fields[4], 10, 64)
	inode, inodeErr := strconv.ParseUint(fields[5], 10, 64)
	entry = fstree.Entry{
		Path:       strings.Clone(parts[3]),
		ModTime:    parseTime(parts[1]),
		ChangeTime: parseChangeTime(parts[2]),
		Owner:      fstree.Owner{UID: uint32(uid), GID: uint32(gid)},
		ID:         fstree.FileID{Device: device, Inode: inode},
	}
	err := errors.Join(modeErr, sizeErr, uidErr, gidErr, deviceErr, inodeErr)
	return entry.WithStat(uint32(mode), int64(size)), err == nil
}

// parseTime reads stat's %y or %z, which some versions print without the fraction or the zone. It returns zero for a
// time that it cannot read.
func parseTime(text string) time.Time {
	at, _ := time.Parse(time.DateTime, strings.TrimSuffix(text, " +0000"))
	return at
}

// parseChangeTime takes a time that cannot be read for one in the future, so that the file is not trusted by its age.
func parseChangeTime(text string) int64 {
	at := parseTime(text)
	if at.IsZero() {
		return math.MaxInt64
	}
	return at.UnixNano()
}

var digestLine = regexp.MustCompile(`^([0-9a-f]{64}) [ *]`)

// parseDigests reads the output of sha256sum for at most one batch of names that need no escapes.
func parseDigests(r io.Reader, found func(name, digest string)) error {
	lines := bufio.NewScanner(r)
	// A program that was killed can leave half a line, which may look like the name of another file.
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	for n := 0; n < shell.BatchSize && lines.Scan(); n++ {
		if start := digestLine.FindStringSubmatch(lines.Text()); start != nil {
			found(lines.Text()[len(start[0]):], strings.Clone(start[1]))
		}
	}
	return lines.Err()
}

// parseID finds a name in the text of /etc/passwd or /etc/group.
func parseID(database, name string) (id uint32, found bool) {
	for line := range strings.Lines(database) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) > 2 && fields[0] == name {
			return fstree.ParseID(fields[2])
		}
	}
	return 0, false
}
