package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ferry.kube/internal/ansible"
)

const (
	// An output may show burstLines at once. After that it may show linesPerTick at each tick.
	burstLines   = 1000
	linesPerTick = 20
	// A long line counts once for each screenLineBytes, but for no more than the part of it that is shown.
	screenLineBytes = 200
	maxLineCost     = 10

	// maxQueuedBytes holds a whole burst.
	maxQueuedBytes = burstLines * screenLineBytes
	// maxUnfinishedBytes is more than is shown of a line.
	maxUnfinishedBytes = 8 << 10

	// A line that has not ended is shown at this tick, as in "Applying 0042...". If it goes on changing, as a progress
	// bar does, it is shown again after each previewPeriod ticks.
	firstPreview  = 2
	previewPeriod = 10
)

// lineQueue decides which lines of one output are shown. Of a flood it keeps the latest, as an error comes last. It
// reads no clock: each call of take is one tick.
type lineQueue struct {
	output    string
	allowance int // in lines

	chunks  []chunk
	size    int // of the chunks
	dropped int // lines, since the last tick

	unfinished string
	lastWrite  int
	ticks      int    // since the unfinished line began
	previewed  string // what was shown of it
}

// chunk is the whole lines that one write has ended.
type chunk struct {
	lines string
	write int
}

// queuedLine has the number of the write that has ended it, by which the lines of two outputs are put in order.
type queuedLine struct {
	ansible.OutputLine
	write int
}

func newLineQueue(output string) *lineQueue { return &lineQueue{output: output, allowance: burstLines} }

// add does no work for each line, as a flood has millions.
func (q *lineQueue) add(data []byte, write int) {
	q.lastWrite = write
	end := bytes.LastIndexByte(data, '\n') + 1
	if end > 0 {
		q.addLines(q.unfinished + string(data[:end]))
	}
	unfinished := latestVersion(q.unfinished + string(data[end:]))
	q.unfinished = unfinished[:min(len(unfinished), maxUnfinishedBytes)]
}

// end finishes a last line that has no line break.
func (q *lineQueue) end() {
	if q.unfinished != "" {
		q.addLines(q.unfinished + "\n")
	}
}

func (q *lineQueue) addLines(lines string) {
	first, rest, _ := strings.Cut(lines, "\n")
	if q.previewed != "" && textOf(first) == q.previewed {
		lines = rest
	}
	q.unfinished = ""
	q.previewed = ""
	q.ticks = 0

	q.chunks = append(q.chunks, chunk{lines: lines, write: q.lastWrite})
	q.size += len(lines)
	for q.size-len(q.chunks[0].lines) >= maxQueuedBytes {
		q.size -= len(q.chunks[0].lines)
		q.dropped += strings.Count(q.chunks[0].lines, "\n")
		q.chunks = slices.Delete(q.chunks, 0, 1)
	}
}

// take returns the lines to show now, and empties the queue.
func (q *lineQueue) take() []queuedLine {
	q.allowance = min(q.allowance+linesPerTick, burstLines)
	var taken []queuedLine
	for _, chunk := range slices.Backward(q.chunks) {
		rest := chunk.lines
		for rest != "" && q.allowance > 0 {
			start := strings.LastIndexByte(rest[:len(rest)-1], '\n') + 1
			text := textOf(rest[start : len(rest)-1])
			taken = append(taken, q.line(text, chunk.write))
			q.allowance -= min(1+len(text)/screenLineBytes, maxLineCost)
			rest = rest[:start]
		}
		q.dropped += strings.Count(rest, "\n")
	}
	if q.dropped > 0 {
		notice := fmt.Sprintf("[%d lines are not shown]", q.dropped)
		taken = append(taken, q.line(notice, q.chunks[0].write))
	}
	slices.Reverse(taken)
	q.chunks = nil
	q.size = 0
	q.dropped = 0
	return append(taken, q.preview()...)
}

// preview returns the unfinished line, if it is time to show that.
func (q *lineQueue) preview() []queuedLine {
	if q.unfinished == "" {
		return nil
	}
	q.ticks++
	text := textOf(q.unfinished)
	if q.ticks%previewPeriod != firstPreview || text == q.previewed {
		return nil
	}
	q.previewed = text
	return []queuedLine{q.line(text, q.lastWrite)}
}

func (q *lineQueue) line(text string, write int) queuedLine {
	return queuedLine{OutputLine: ansible.OutputLine{Output: q.output, Text: text}, write: write}
}

// latestVersion drops what a terminal would have overwritten after a carriage return.
func latestVersion(line string) string {
	return line[strings.LastIndexByte(strings.TrimRight(line, "\r"), '\r')+1:]
}

func textOf(line string) string { return strings.TrimRight(latestVersion(line), "\r") }
