package transfer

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
)

// readListing parses the records of container.sh's format. Each ends in "//" and a newline, which no path holds.
func readListing(r io.Reader, found func(entry) error) error {
	records := bufio.NewScanner(r)
	records.Split(func(data []byte, _ bool) (int, []byte, error) {
		if record, _, whole := bytes.Cut(data, []byte("//\n")); whole {
			return len(record) + 3, record, nil
		}
		return 0, nil, nil
	})
	for records.Scan() {
		e, err := parseRecord(records.Text())
		if err == nil {
			err = found(e)
		}
		if err != nil {
			return err
		}
	}
	return records.Err()
}

func parseRecord(record string) (entry, error) {
	numbers, name, whole := strings.Cut(record, "|")
	if fields := strings.SplitN(numbers, " ", 8); whole && len(fields) == 8 {
		mode, modeErr := strconv.ParseUint(fields[0], 16, 32)
		size, sizeErr := strconv.ParseUint(fields[1], 10, 62) // leaves room to add to it
		uid, uidErr := strconv.ParseUint(fields[2], 10, 32)
		gid, gidErr := strconv.ParseUint(fields[3], 10, 32)
		device, deviceErr := strconv.ParseUint(fields[4], 10, 64)
		inode, inodeErr := strconv.ParseUint(fields[5], 10, 64)
		modified, _ := strconv.ParseInt(fields[6], 10, 64) // busybox prints a time before 1970 as a huge one
		if errors.Join(modeErr, sizeErr, uidErr, gidErr, deviceErr, inodeErr) == nil {
			by := owner{uint32(uid), uint32(gid)}
			return newEntry(strings.Clone(name), uint32(mode), int64(size), modified, parseTime(fields[7]), by, fileID{device, inode}), nil
		}
	}
	return entry{}, fmt.Errorf("the container's stat printed %.200q, which is not the format asked for", record)
}

// parseTime reads stat's %z, which some versions print without the fraction or the zone. A time that cannot be
// read counts as one in the future, so that the file is not trusted by its age.
func parseTime(text string) int64 {
	at, err := time.Parse(time.DateTime, strings.TrimSuffix(text, " +0000"))
	if err != nil {
		return math.MaxInt64
	}
	return at.UnixNano()
}

var digestLine = regexp.MustCompile(`^([0-9a-f]{64}) [ *]`)

// readDigests parses the output of sha256sum for at most one batch of names that need no escapes.
func readDigests(r io.Reader, found func(name, digest string)) error {
	lines := bufio.NewScanner(r)
	for n := 0; n < batchSize && lines.Scan(); n++ {
		if start := digestLine.FindStringSubmatch(lines.Text()); start != nil {
			found(lines.Text()[len(start[0]):], strings.Clone(start[1]))
		}
	}
	return lines.Err()
}
