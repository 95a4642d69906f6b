package transfer

import (
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"ferry.kube/internal/progress"
)

func (j *job) logPlan() {
	p, files := j.plan, j.plan.arriving(file)
	j.log.Info("planned", "base", p.base, "entries", len(p.steps), "files", len(files), "bytes", sizeOf(files), "removals", len(p.removals))
	if !j.log.IsTrace() {
		return
	}
	for _, s := range p.steps {
		j.log.Trace("planned entry", "path", p.display(s.path), "kind", fmt.Sprint(s.kind), "arrives", s.arrives, "bytes", s.size, "mode", fmt.Sprintf("%04o", s.mode))
	}
	for _, name := range p.removals {
		j.log.Trace("planned removal", "path", p.display(name))
	}
}

func sizeOf(files []*step) (size int64) {
	for _, s := range files {
		size += s.size
	}
	return size
}

// odometer counts the bytes of files that have reached the destination in one attempt, before any compression.
type odometer struct {
	files       int
	total, kept int64
	began       time.Time
	moved       atomic.Int64
}

func newOdometer(files []*step) *odometer {
	o := &odometer{files: len(files), total: sizeOf(files), began: time.Now()}
	for _, s := range files {
		o.kept += s.kept
	}
	return o
}

func (o *odometer) Write(data []byte) (int, error) {
	o.moved.Add(int64(len(data)))
	return len(data), nil
}

func (o *odometer) status() progress.Status {
	moved := o.moved.Load()
	done := min(o.kept+moved, o.total) // a file may grow, or be fetched twice
	s := progress.Status{Detail: fmt.Sprintf("copied %s of %s", amount(done), amount(o.total)), Fields: []any{"bytes", done, "total", o.total}}
	if o.files > 1 {
		s.Detail += fmt.Sprintf(" in %d files", o.files)
	}
	if took := time.Since(o.began).Seconds(); moved > 0 && took > 0 {
		rate := float64(moved) / took
		left := math.Ceil(float64(o.total-done) / rate)
		s.Detail += fmt.Sprintf(", %s/s, %v left", amount(int64(rate)), time.Duration(min(left, math.MaxInt32))*time.Second)
		s.Fields = append(s.Fields, "rate", int64(rate), "left", left)
	}
	return s
}

func amount(bytes int64) string {
	size, units := float64(bytes)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}
