package ansible

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretIsMaskedHoweverTheOutputIsCut(t *testing.T) {
	task := newTask("sample")
	task.Mask("line one\nline two")
	task.MaskDiagnostics("token")
	task.MaskOutput("abab-")
	pieces := [][2]string{
		{"line one\nline two", "********"}, {"token", "********"}, {"abab-", "********"},
		{"tok", "tok"}, {"ab", "ab"}, {"line one\n", "line one\n"}, {"\xff", "\xff"},
	}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 4))
		var text, want string
		for range random.IntN(10) {
			piece := pieces[random.IntN(len(pieces))]
			text += piece[0]
			want += piece[1]
		}
		var got strings.Builder
		w := task.MaskingWriter(&got)
		for text != "" {
			size := 1 + random.IntN(len(text))
			_, _ = io.WriteString(w, text[:size])
			text = text[size:]
		}
		if err := w.Close(); err != nil || got.String() != want {
			t.Errorf("seed %d: got %q and %v, want %q", seed, &got, err, want)
		}
	}
}

func TestWhatIsShownOfALine(t *testing.T) {
	hidden := secrets{}.with("hush")
	for line, want := range map[string]string{
		"a\tb é日 \u00a0":                        "a\tb é日 \u00a0",
		"\x1b[1;31mred\x1b[0m\x1b[2K\x1b[?25l":  "red",
		"\x1b]0;title\x07a\x1b]8;;url\x1b\\b":   "ab",
		"\x1bPdevice\x1b\\\x1b(B\x1bc\x1b7a":    "a",
		"a\x00\b\x07\x7f\u009b\u202e\u2028\x1b": "a",
		"\xff":                                  "\uFFFD",
		"hu\x1b[1msh":                           "********",
		strings.Repeat("x", 18) + "hush":        strings.Repeat("x", 18) + "**...",
	} {
		if got := showable(line, hidden, 20); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestTheLastLineOfStderr(t *testing.T) {
	task := newTask("sample")
	task.MaskOutput("two\nlines")
	for stderr, want := range map[string]string{
		"":                        "failed",
		" \r\n\x1b[0m\n":          "failed",
		"a\nb\r\n\n":              "failed (stderr: b)",
		"10%\r20%":                "failed (stderr: 20%)",
		"key: two\nlines\n":       "failed (stderr: key: ********)",
		strings.Repeat("é", 9999): "failed (stderr: " + strings.Repeat("é", maxQuoteLength/2) + "...)",
	} {
		if got := task.WithStderr("failed", stderr); got != want {
			t.Errorf("%.20q: got %q, want %q", stderr, got, want)
		}
	}
}

func TestOutputReachesTheScreenAndTheMessageButNoLog(t *testing.T) {
	dir := t.TempDir()
	screen, logPath := filepath.Join(dir, "screen"), filepath.Join(dir, "log")
	args := fmt.Sprintf(`"log_file": %q, "_ansible_verbosity": 3, "_ansible_ferry_kube": {"progress_file": %q}`,
		logPath, screen)
	result := logged(t, args, errors.New("no (stderr: private)"), func(task *Task) {
		task.ShowOutput("p", []OutputLine{{Output: "stdout", Text: "private"}})
		task.WithStderr("no", "private")
	})
	log, _ := os.ReadFile(logPath)
	logs := string(log) + fmt.Sprint(result["log"])
	if strings.Contains(logs, "private") || !strings.Contains(logs, "no *") {
		t.Errorf("the logs have %s", logs)
	}
	got := fmt.Sprint(result["msg"], records(t, screen))
	if got != "no (stderr: private)[map[lines:[map[output:stdout text:private]] pod:p]]" {
		t.Errorf("got %s", got)
	}
}
