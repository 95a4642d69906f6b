package message

import "slices"

// Remedy returns what the user can do about an error, as a sentence without its full stop, or "". Like a Wording, it
// looks at that error alone.
type Remedy func(err error) string

// WithRemedy ends an error's text with what the user can do, if that is known. The error must be explained already.
func WithRemedy(err error, own ...Remedy) error {
	remedy := RemedyFor(err, own...)
	if remedy == "" {
		return err
	}
	return &remediedError{cause: err, remedy: remedy}
}

// RemedyFor returns the remedy of the last cause that has one, as that is the most specific. The remedies that all
// modules share apply too.
func RemedyFor(err error, own ...Remedy) string {
	if err == nil {
		return ""
	}
	for _, cause := range slices.Backward(causesOf(err)) {
		if remedy := RemedyFor(cause, own...); remedy != "" {
			return remedy
		}
	}
	for _, remedyOf := range slices.Concat(own, sharedRemedies) {
		if remedy := remedyOf(err); remedy != "" {
			return remedy
		}
	}
	return ""
}

// remediedError hides its cause from errors.Unwrap, which would drop the remedy.
type remediedError struct {
	cause  error
	remedy string
}

func (e *remediedError) Error() string   { return Paragraph(e.cause.Error(), e.remedy) }
func (e *remediedError) Unwrap() []error { return []error{e.cause} }
