package blockhash

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

// cksum is the hash.Hash of POSIX's cksum. That has the polynomial of CRC-32, takes the bits of each byte in the other
// order, and ends with the length. So with the bits reversed, package crc32 can compute it in hardware.
type cksum struct {
	state    uint32 // with its bits reversed
	length   uint64
	reversed [4 << 10]byte
}

func (c *cksum) Size() int      { return crc32.Size }
func (c *cksum) BlockSize() int { return 1 }

func (c *cksum) Reset() {
	c.state = 0
	c.length = 0
}

func (c *cksum) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, len(c.reversed)) {
		c.state = c.update(c.state, part)
	}
	c.length += uint64(len(data))
	return len(data), nil
}

func (c *cksum) Sum(prefix []byte) []byte {
	var length []byte
	for rest := c.length; rest > 0; rest >>= 8 {
		length = append(length, byte(rest))
	}
	return binary.BigEndian.AppendUint32(prefix, ^bits.Reverse32(c.update(c.state, length)))
}

func (c *cksum) update(state uint32, part []byte) uint32 {
	i := 0
	for ; i+8 <= len(part); i += 8 {
		binary.BigEndian.PutUint64(c.reversed[i:], bits.Reverse64(binary.LittleEndian.Uint64(part[i:])))
	}
	for ; i < len(part); i++ {
		c.reversed[i] = bits.Reverse8(part[i])
	}
	// Update inverts the state before and after, which cksum does not.
	return ^crc32.Update(^state, crc32.IEEETable, c.reversed[:len(part)])
}
