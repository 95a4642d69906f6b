package ansible

import (
	"encoding/json"
	"maps"
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// A template can turn any value into a text.
func FuzzValuesAsText(f *testing.F) {
	f.Add("a b, c=d", int64(-7))
	f.Add("é \uFFFD", int64(math.MaxInt32+1))
	f.Add(`\ufffd`, int64(0))
	f.Add("\x11 \u0085 C:\\new\n'\"", int64(1))
	f.Fuzz(func(t *testing.T, text string, number int64) {
		digits := strconv.FormatInt(number, 10)
		for _, v := range []value{value(digits), value(digits + ".0"), quoted(" " + digits + "\r\n")} {
			got, err := toInt(v)
			fits := -math.MaxInt32 <= number && number <= math.MaxInt32
			if fits != (err == nil) || (fits && int64(got) != number) {
				t.Errorf("%s: got %d and %v", v, got, err)
			}
		}
		if !utf8.ValidString(text) {
			return
		}
		withBadByte := strings.TrimSuffix(string(quoted(text)), `"`) + `\udcff"`
		if got, err := toStr(value(withBadByte)); err == nil {
			t.Errorf("%s: got %q", withBadByte, got)
		}
		want := map[string]string{"text": text, "number": digits}
		dict, _ := json.Marshal(map[string]any{"text": text, "number": number})
		forms := []string{string(dict), repr(dict)}
		if !strings.Contains(text, "'") {
			forms = append(forms, "text='"+text+"', number="+digits)
		}
		for _, form := range forms {
			if got, err := toStrMap(quoted(form)); err != nil || !maps.Equal(got, want) {
				t.Errorf("%s: got %q and %v", form, got, err)
			}
		}
	})
}
