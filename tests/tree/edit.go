package tree

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Overwritten returns content with other bytes in places of one size, which begin at multiples of that size.
func Overwritten(content string, places, size int) string {
	random, edited := rand.New(rand.NewPCG(uint64(places), uint64(size))), []byte(content)
	for i, place := range random.Perm(len(content) / size)[:places] {
		copy(edited[place*size:], Random(byte(100+i%100), size))
	}
	return string(edited)
}

// Edited returns content after a few random edits, and says what they were.
func Edited(random *rand.Rand, content string) (edited, edits string) {
	var described []string
	for range 1 + random.IntN(4) {
		at := random.IntN(len(content) + 1)
		size := random.IntN(1 + len(content)>>random.IntN(12))
		end := min(at+size, len(content))
		other := Random(byte(100+random.IntN(100)), size)
		kinds := []struct{ name, result string }{
			{"overwrite", content[:at] + other + content[end:]},
			{"insert", content[:at] + other + content[at:]},
			{"cut", content[:at] + content[end:]},
			{"truncate", content[:at]},
			{"repeat", content[:end] + content[at:]},
			{"append", content + other},
			{"zero", content[:at] + strings.Repeat("\x00", size) + content[end:]},
		}
		kind := kinds[random.IntN(len(kinds))]
		content = kind.result
		described = append(described, fmt.Sprintf("%s %d at %d", kind.name, size, at))
	}
	return content, strings.Join(described, ", ")
}
