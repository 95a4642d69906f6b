package stream

// FirstBytes keeps the beginning of what is written to it.
type FirstBytes struct {
	Limit int
	Kept  []byte
}

// NewStderrExcerpt keeps as much of an output as a message can quote.
func NewStderrExcerpt() *FirstBytes { return &FirstBytes{Limit: 1000} }

func (f *FirstBytes) Write(data []byte) (int, error) {
	f.Kept = append(f.Kept, data[:min(len(data), f.Limit-len(f.Kept))]...)
	return len(data), nil
}

func (f *FirstBytes) String() string { return string(f.Kept) }
