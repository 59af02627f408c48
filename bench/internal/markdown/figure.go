package markdown

import (
	"fmt"
	"strconv"
	"time"
)

// Number gives up to three significant digits, or the whole number if that has more.
func Number(n float64) string {
	if n >= 100 {
		return Count(n)
	}
	return strconv.FormatFloat(n, 'g', 3, 64)
}

// Count rounds to a whole number, and puts a comma between its thousands.
func Count(n float64) string {
	digits := fmt.Sprintf("%.0f", n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Allocations is a Count with its unit.
func Allocations(n float64) string {
	return Count(n) + " allocations"
}

// Times writes a ratio.
func Times(n float64) string {
	return Number(n) + " times"
}

// Bytes writes a size in KB or MB, which are powers of ten.
func Bytes(n float64) string {
	if n >= 1e6 {
		return Number(n/1e6) + " MB"
	}
	return Number(n/1e3) + " KB"
}

// Seconds writes a time in µs or ms.
func Seconds(seconds float64) string {
	if seconds >= 1e-3 {
		return Number(seconds*1e3) + " ms"
	}
	return Number(seconds*1e6) + " µs"
}

// Duration is like Seconds.
func Duration(d time.Duration) string {
	return Seconds(d.Seconds())
}
