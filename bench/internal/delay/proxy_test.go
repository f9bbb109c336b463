package delay

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCarriesEveryByteInOrderAndLate(t *testing.T) {
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer echo.Close()
	go func() {
		if conn, err := echo.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}
	}()
	const roundTrip = 20 * time.Millisecond
	proxy, err := Start(t.Context(), echo.Addr().String(), roundTrip)
	require.NoError(t, err)
	conn, err := net.Dial("tcp", proxy.Address)
	require.NoError(t, err)
	defer conn.Close()

	sent, received := make([]byte, 4<<20), make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(sent)
	start := time.Now()
	go func() { _, _ = conn.Write(sent) }()
	_, err = io.ReadFull(conn, received[:1])
	require.NoError(t, err)
	require.GreaterOrEqual(t, time.Since(start), roundTrip)
	_, err = io.ReadFull(conn, received[1:])
	require.NoError(t, err)
	require.True(t, bytes.Equal(sent, received))
	require.EqualValues(t, len(sent), proxy.Replied.Load())
}
