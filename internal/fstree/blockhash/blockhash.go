// Package blockhash computes the sums that a container's programs print for a block of a file. Two of them are CRCs,
// which can also be rolled along a file byte by byte.
//
// A sum only proposes that two blocks are equal. It has at most 64 bits, and a CRC is easy to forge.
package blockhash

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
)

// Hash is named as the program that computes it.
type Hash string

// GNU has no crc32, and busybox may lack either of the first two.
const (
	CKSum  Hash = "cksum"
	CRC32  Hash = "crc32"
	MD5    Hash = "md5sum"
	SHA256 Hash = "sha256sum"
)

// All returns the hashes, the most useful one first.
func All() []Hash { return []Hash{CKSum, CRC32, MD5, SHA256} }

// Sum is a CRC, or the first 64 bits of a longer hash.
type Sum uint64

// Parse reads a line that the hash's program has printed.
func (h Hash) Parse(line string) (_ Sum, ok bool) {
	word, _, _ := strings.Cut(line, " ")
	base := 16
	if h == CKSum {
		base = 10
	}
	sum, err := strconv.ParseUint(word[:min(len(word), 16)], base, 64)
	return Sum(sum), err == nil
}

// Summer computes one sum after another, with one buffer.
type Summer struct {
	hash   hash.Hash
	buffer []byte
}

// NewSummer returns a Summer for one goroutine.
func (h Hash) NewSummer() *Summer {
	summer := &Summer{buffer: make([]byte, 64<<10)}
	switch h {
	case CKSum:
		summer.hash = &cksum{}
	case CRC32:
		summer.hash = crc32.NewIEEE()
	case MD5:
		summer.hash = md5.New()
	default:
		summer.hash = sha256.New()
	}
	return summer
}

// Sum reads a block to its end.
func (s *Summer) Sum(block io.Reader) (Sum, error) {
	s.hash.Reset()
	_, err := io.CopyBuffer(s.hash, block, s.buffer)
	digest := s.hash.Sum(nil)
	if len(digest) == crc32.Size {
		return Sum(binary.BigEndian.Uint32(digest)), err
	}
	return Sum(binary.BigEndian.Uint64(digest)), err
}

// SumOfZeros returns the sum of a block that holds only zeros.
func (s *Summer) SumOfZeros(size int64) Sum { return s.sumWithByte(size, 0, 0) }

// sumWithByte returns the sum of a block that holds only zeros, but for one byte.
func (s *Summer) sumWithByte(size, offset int64, value byte) Sum {
	block := io.MultiReader(io.LimitReader(zeros{}, offset), bytes.NewReader([]byte{value}), zeros{})
	sum, _ := s.Sum(io.LimitReader(block, size)) // these readers cannot fail
	return sum
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
