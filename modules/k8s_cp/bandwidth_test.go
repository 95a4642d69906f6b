package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestBandwidthLimitsAsUsersWriteThem(t *testing.T) {
	for written, want := range map[string]int64{
		"": 0, "0": 0, "5MiB": 5 << 20, "5 MiB/s": 5 << 20, "5Mi": 5 << 20, "5mib": 5 << 20, "1.5MB": 1_500_000,
		"500k": 500_000, "500KB": 500_000, "2G": 2e9, "1048576": 1 << 20, "1024B": 1024, "99999999999G": maxBandwidth,
	} {
		if got, err := parseBandwidthLimit(" " + written + "\r\n"); got != want || err != nil {
			t.Errorf("%q: got %d and %v", written, got, err)
		}
	}
	for written, want := range map[string]string{
		"100Mbit": "counts bits", "100Mb/s": "counts bits", "10 mbps": "counts bits", "500": "less than 1KiB",
		"-1": "not a number", "fast": "not a number", "1,5MB": "not a number", "5MiB/min": "not a number",
	} {
		if _, err := parseBandwidthLimit(written); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", written, err)
		}
	}
}

func FuzzBandwidthLimit(f *testing.F) {
	for _, seed := range []string{"0", "1.5MB", " 5 mib/s\r\n", "1024", "99999999999G", "100Mb"} {
		f.Add(seed)
	}
	units := strings.NewReplacer(" ", "", "b", "", "/s", "", "ki", "Ki", "m", "M", "g", "G")
	f.Fuzz(func(t *testing.T, written string) {
		got, err := parseBandwidthLimit(written)
		if err != nil || strings.TrimSpace(written) == "" {
			return
		}
		quantity, err := resource.ParseQuantity(units.Replace(strings.ToLower(strings.TrimSpace(written))))
		want := min(quantity.AsApproximateFloat64(), maxBandwidth)
		if err != nil || math.Abs(float64(got)-want) > 1.5 || (got < minBandwidth && !quantity.IsZero()) {
			t.Errorf("%q: got %d, and Kubernetes reads %v and %v", written, got, want, err)
		}
	})
}
