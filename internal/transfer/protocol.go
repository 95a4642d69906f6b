package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ContainerError is what a program in the container said when it failed.
type ContainerError struct {
	status int
	text   string
}

func (e *ContainerError) Error() string { return e.text }

// request is one command for container.sh, whose head comment has the format.
type request struct {
	words   []string
	payload io.Reader // exactly as many bytes as the words announce
	output  func(io.Reader) error
	// declined is told of a failure. Without it, a failure ends the script.
	declined func(*ContainerError)
}

func (r request) write(w *bufio.Writer, nonce string) error {
	need := "must"
	if r.declined != nil {
		need = "may"
	}
	fmt.Fprintf(w, "%s %s %d\n", nonce, need, len(r.words))
	for _, word := range r.words {
		fmt.Fprintf(w, "%s\n", escape(word))
	}
	if r.payload != nil {
		if _, err := w.ReadFrom(r.payload); err != nil {
			return err
		}
	}
	return w.Flush()
}

// Some shells use control characters as markers of their own, and lose them in read.
var needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f\\]`)

func escape(word string) string {
	return needsEscape.ReplaceAllStringFunc(word, func(c string) string { return fmt.Sprintf(`\0%03o`, c[0]) })
}

// operand keeps a path from being taken for an option.
func operand(path string) string {
	if path == "." || strings.HasPrefix(path, "/") {
		return path
	}
	return "./" + path
}

// batches spreads paths over copies of a request, far below any limit on arguments. The shell's cost of
// collecting words grows with the square of their number.
func batches(template request, paths []string, suffix ...string) []request {
	var requests []request
	for len(paths) > 0 {
		r := template
		r.words = slices.Clone(r.words)
		for n, length := 0, 0; len(paths) > 0 && n < 256 && length < 64<<10; n, paths = n+1, paths[1:] {
			r.words = append(r.words, operand(paths[0]))
			length += len(paths[0])
		}
		r.words = append(r.words, suffix...)
		requests = append(requests, r)
	}
	return requests
}

// replyReader cuts the script's output at its boundaries. They are random, so a file's length need not be
// known beforehand, and a cut stream cannot pass for the end of one.
type replyReader struct {
	in       *bufio.Reader
	boundary []byte
	clear    int  // buffered bytes known to come before the next boundary
	atEnd    bool // the boundary follows them
}

func newReplyReader(r io.Reader, nonce string) *replyReader {
	return &replyReader{in: bufio.NewReaderSize(r, 256<<10), boundary: []byte("\036" + nonce)}
}

// Read returns io.EOF at a boundary, and only there.
func (r *replyReader) Read(p []byte) (int, error) {
	for r.clear == 0 {
		if r.atEnd {
			return 0, io.EOF
		}
		if _, err := r.in.Peek(len(r.boundary)); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		buffered, _ := r.in.Peek(r.in.Buffered())
		r.clear = bytes.Index(buffered, r.boundary)
		if r.atEnd = r.clear >= 0; !r.atEnd {
			r.clear = len(buffered) - len(r.boundary) + 1
		}
	}
	n, err := r.in.Read(p[:min(len(p), r.clear)])
	r.clear -= n
	return n, err
}

// section gives what comes before the next boundary to use, and skips what that leaves.
func (r *replyReader) section(use func(io.Reader) error) error {
	if use != nil {
		if err := use(r); err != nil {
			return err
		}
	}
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	r.atEnd = false
	_, err := r.in.Discard(len(r.boundary))
	return err
}

// read takes the reply to a request.
func (r *replyReader) read(to request) error {
	if err := r.section(to.output); err != nil {
		return err
	}
	var verdict string
	if err := r.section(func(in io.Reader) (err error) { verdict, err = readShort(in); return err }); err != nil {
		return err
	}
	code, text, _ := strings.Cut(verdict, " ")
	status, err := strconv.Atoi(code)
	switch {
	case err != nil:
		return fmt.Errorf("the container's shell answered %.200q in place of a status", verdict)
	case status == 0:
		return nil
	}
	failure := &ContainerError{status: status, text: summarize(text, status)}
	if to.declined == nil {
		return failure
	}
	to.declined(failure)
	return nil
}

func readShort(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r, 64<<10))
	return string(text), err
}

// noise is dd's statistics, and what a shell puts before its own errors: $0, which is the nonce, and a line number.
var noise = regexp.MustCompile(`(?m)^((\d+\+\d+ records (in|out)|\d+ bytes.* copied.*)$\n?|[A-Z2-7]{26}: (line )?\d+: )`)

// summarize keeps the first lines of an error text, which may have one for each of many files.
func summarize(text string, status int) string {
	lines := strings.Split(strings.TrimSpace(noise.ReplaceAllString(text, "")), "\n")
	if lines[0] == "" {
		return fmt.Sprintf("a program in the container exited with status %d", status)
	}
	return strings.Join(lines[:min(len(lines), 3)], "; ")
}

// readListing parses the records of container.sh's format. Each ends in "//" and a newline, which no path holds.
func readListing(r io.Reader, listing *[]entry) error {
	records := bufio.NewScanner(r)
	records.Split(func(data []byte, _ bool) (int, []byte, error) {
		if record, _, found := bytes.Cut(data, []byte("//\n")); found {
			return len(record) + 3, record, nil
		}
		return 0, nil, nil
	})
	for records.Scan() {
		e, err := parseRecord(records.Text())
		if err != nil {
			return err
		}
		*listing = append(*listing, e)
	}
	return records.Err()
}

func parseRecord(record string) (entry, error) {
	if fields := strings.SplitN(record, " ", 6); len(fields) == 6 {
		mode, modeErr := strconv.ParseUint(fields[0], 16, 32)
		size, sizeErr := strconv.ParseUint(fields[1], 10, 63)
		uid, uidErr := strconv.ParseUint(fields[2], 10, 32)
		gid, gidErr := strconv.ParseUint(fields[3], 10, 32)
		inode, inodeErr := strconv.ParseUint(fields[4], 10, 64)
		if errors.Join(modeErr, sizeErr, uidErr, gidErr, inodeErr) == nil {
			return newEntry(strings.TrimPrefix(fields[5], "./"), uint32(mode), int64(size), owner{int64(uid), int64(gid)}, inode), nil
		}
	}
	return entry{}, fmt.Errorf("the container's stat printed %.200q, which is not the format asked for", record)
}
