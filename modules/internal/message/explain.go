// Package message words the engines' errors for a playbook's author. An engine knows no option by name, so every
// sentence that names one is made here, or in a module.
//
// A failure first says what went wrong, which is Explain's part, and last what to do, which is WithRemedy's.
package message

import (
	"slices"
	"strings"
)

// Wording returns the text to show for an error, or "" if the error's own text will do. It looks at that error
// alone, with a type switch or ==, and not at the errors that it wraps. Where the text quotes those, they are
// reworded in turn.
type Wording func(err error) string

// Explain returns err with the module's words for each error that it wraps, and for itself. The wordings that all
// modules share apply too. errors.Is and errors.As work on the result as on err.
//
// An error may be explained more than once. No hint is added twice, and the earlier wordings take precedence.
func Explain(err error, own ...Wording) error {
	if err == nil {
		return nil
	}
	return &explainedError{text: reword(err, own), cause: err, wordings: own}
}

// explainedError hides its cause from errors.Unwrap, which would bring the engine's own text back.
type explainedError struct {
	text     string
	cause    error
	wordings []Wording
}

func (e *explainedError) Error() string   { return e.text }
func (e *explainedError) Unwrap() []error { return []error{e.cause} }

func reword(err error, own []Wording) string {
	if explained, ok := err.(*explainedError); ok { //nolint:errorlint // only this error counts
		return reword(explained.cause, slices.Concat(explained.wordings, own))
	}
	return rewordCauses(textOf(err, own), causesOf(err), own)
}

func textOf(err error, own []Wording) string {
	for _, wording := range slices.Concat(own, shared) {
		if text := wording(err); text != "" {
			return text
		}
	}
	return err.Error()
}

// rewordCauses replaces the text of each cause within text. It never searches a replacement, which may well contain
// the text of the next cause.
func rewordCauses(text string, causes []error, own []Wording) string {
	if len(causes) == 0 {
		return text
	}
	cause, others := causes[0], causes[1:]
	before, after, found := strings.Cut(text, cause.Error())
	if !found {
		return rewordCauses(text, others, own)
	}
	return rewordCauses(before, others, own) + reword(cause, own) + rewordCauses(after, others, own)
}

func causesOf(err error) []error {
	switch wrapper := err.(type) { //nolint:errorlint // one step of the chain is wanted
	case interface{ Unwrap() []error }:
		return slices.DeleteFunc(slices.Clone(wrapper.Unwrap()), func(cause error) bool { return cause == nil })
	case interface{ Unwrap() error }:
		if cause := wrapper.Unwrap(); cause != nil {
			return []error{cause}
		}
	}
	return nil
}
