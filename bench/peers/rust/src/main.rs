//! Decodes every row of one binlog file with mysql_common, and prints how many changes it saw.
//! Arguments: PORT FILE.

use mysql::binlog::events::EventData;
use mysql::{BinlogRequest, Conn, OptsBuilder};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let file = arguments[2].as_str();
    let options = OptsBuilder::new()
        .ip_or_hostname(Some("127.0.0.1"))
        .tcp_port(arguments[1].parse()?)
        .prefer_socket(false)
        .user(Some("bench"))
        .pass(Some("bench"));
    let request = BinlogRequest::new(7002).with_filename(file.as_bytes()).with_pos(4u64);
    let mut stream = Conn::new(options)?.get_binlog_stream(request)?;
    let mut changes = 0u64;
    while let Some(event) = stream.next() {
        match event?.read_data()? {
            Some(EventData::RowsEvent(rows)) => {
                let table = stream.get_tme(rows.table_id()).ok_or("rows without a table map")?;
                for change in rows.rows(table) {
                    std::hint::black_box(change?);
                    changes += 1;
                }
            }
            Some(EventData::RotateEvent(next)) if !next.name().starts_with(file) => break,
            _ => {}
        }
    }
    println!("{changes}");
    Ok(())
}
