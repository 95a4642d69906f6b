package message

import (
	"slices"
	"strings"
)

// Sentences joins parts that may or may not end in a full stop, and skips those that are empty. The first keeps its
// case, and the last gets no full stop.
func Sentences(parts ...string) string {
	sentences := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	for i, sentence := range sentences {
		if first := sentence[0]; i > 0 && first >= 'a' && first <= 'z' {
			sentence = strings.ToUpper(sentence[:1]) + sentence[1:]
		}
		sentences[i] = strings.TrimSuffix(sentence, ".")
	}
	return strings.Join(sentences, ". ")
}

// Paragraph is Sentences with a full stop at the end.
func Paragraph(parts ...string) string { return Sentences(parts...) + "." }
