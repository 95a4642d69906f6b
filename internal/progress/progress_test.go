package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
)

func TestOnlyLongWorkIsReported(t *testing.T) {
	for lasts, want := range map[time.Duration]string{
		time.Second:     "",
		3 * time.Second: "[INFO]  progress: n=1 detail=second duration=4\n",
		7 * time.Second: "[INFO]  progress: n=1 detail=second duration=4\n[INFO]  progress: n=1 detail=second duration=8\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			meter := Start(hclog.New(&hclog.LoggerOptions{Output: &log, DisableTime: true}), "first")
			time.Sleep(2 * time.Second)
			meter.Say("second", "n", 1)
			time.Sleep(lasts)
			meter.Stop()
			if time.Sleep(time.Hour); log.String() != want {
				t.Errorf("after 2s and %v: got %q", lasts, &log)
			}
		})
	}
}
