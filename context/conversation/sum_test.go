package conversation

import (
	"strconv"
	"testing"
)

func BenchmarkSumOf(b *testing.B) {
	for _, size := range []int{200, 200 << 10, 2 << 20} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			data := make([]byte, size)
			b.SetBytes(int64(size))
			for b.Loop() {
				SumOf(data, "label")
			}
		})
	}
}
