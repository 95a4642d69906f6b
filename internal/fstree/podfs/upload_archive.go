package podfs

import (
	"archive/tar"
	"bytes"
	"io"
	"path"
	"strings"
	"unicode"

	"ferry.kube/internal/fstree"
)

// archiveBuffer collects small files, which saves the container a process for each. It is in memory, as the
// container must be told the archive's size first.
type archiveBuffer struct {
	writer    *tar.Writer // nil while it is empty
	data      bytes.Buffer
	paths     []string
	fileBytes int64
	hasTimes  bool
}

func (u *uploader) canArchive(file fstree.FileWrite) bool {
	hasTar := u.fs.session.Has("tar") && !u.fs.tarCannotUnpack.Load()
	// A recent GNU tar refuses to unpack through a link.
	return len(u.files) > 1 && hasTar && !file.ViaLink && !path.IsAbs(file.Path)
}

func (u *uploader) addToArchive(file fstree.FileWrite, content *io.SectionReader) error {
	archive := &u.archive
	if archive.writer == nil {
		archive.data.Reset()
		archive.data.Grow(maxBufferedPiece + fstree.SmallFileSize) // by doubling, it would take three times that
		archive.writer = tar.NewWriter(&archive.data)
		archive.fileBytes = 0
	}
	if !file.ModTime.IsZero() {
		archive.hasTimes = true
	}
	if err := archive.writer.WriteHeader(tarHeader(u.fs.operand(file.Path), file, content.Size())); err != nil {
		return err
	}
	if _, err := fstree.CopyData(archive.writer, &exactReader{content, content.Size()}); err != nil {
		return err
	}
	archive.paths = append(archive.paths, file.Path)
	archive.fileBytes += content.Size()
	if int64(archive.data.Len()) < u.bandwidth.bufferedPieceSize() {
		return nil
	}
	return u.sendArchive()
}

func tarHeader(name string, file fstree.FileWrite, size int64) *tar.Header {
	header := &tar.Header{
		Typeflag: tar.TypeReg,
		Format:   tar.FormatGNU, // it carries long names and any bytes in them, and busybox reads it
		Name:     name,
		Size:     size,
		Mode:     int64(file.Mode&0o777 | fstree.OwnerRead), // it must be readable to be verified
	}
	// Only PAX carries a part of a second. tar may change the encoding of its names, so any other file gets its time
	// from SetTimes.
	isASCII := !strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII })
	if isASCII && file.ModTime.Unix() > 0 {
		header.Format = tar.FormatPAX
		header.ModTime = file.ModTime
	}
	return header
}

func (u *uploader) sendArchive() error {
	archive := &u.archive
	if archive.writer == nil {
		return nil
	}
	err := archive.writer.Close()
	archive.writer = nil
	archive.paths = archive.paths[:0]
	if err != nil {
		return err
	}
	options := "-xmof"
	if archive.hasTimes {
		options = "-xof"
	}
	wordsFor := func(size string, isCompressed bool) []string {
		if isCompressed {
			return []string{"filter_input", size, "gunzip_untar", options}
		}
		return []string{"filter_input", size, "untar", options}
	}
	return u.sendPiece(sectionOf(archive.data.Bytes()), archive.fileBytes, wordsFor)
}
