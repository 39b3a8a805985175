// Decodes every row of one binlog file with go-mysql, and prints how many changes it saw.
// Arguments: PORT FILE.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	port, err := strconv.ParseUint(os.Args[1], 10, 16)
	check(err)
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 7001, Flavor: "mysql", Host: "127.0.0.1", Port: uint16(port),
		User: "bench", Password: "bench", VerifyChecksum: true,
		Logger: slog.New(slog.DiscardHandler),
	})
	stream, err := syncer.StartSync(mysql.Position{Name: os.Args[2], Pos: 4})
	check(err)
	changes := 0
	for {
		event, err := stream.GetEvent(context.Background())
		check(err)
		switch body := event.Event.(type) {
		case *replication.RowsEvent:
			if event.Header.EventType == replication.UPDATE_ROWS_EVENTv2 {
				changes += len(body.Rows) / 2
			} else {
				changes += len(body.Rows)
			}
		case *replication.RotateEvent:
			if string(body.NextLogName) != os.Args[2] {
				fmt.Println(changes)
				return
			}
		}
	}
}
