/* Rows that MySQL 8.4 and MariaDB 10.11 logged, with the values that were written to them. */
#ifndef BL_TESTS_ROW_FIXTURES_H
#define BL_TESTS_ROW_FIXTURES_H

#include "binlane/types.h"

typedef struct row_fixture {
    const char *create;
    bool mariadb;
    bl_op op;
    bool partial_json;
    const char *layout;   /* in hexadecimal */
    const char *rows;     /* the same: the bitmaps, then one row */
    const char *expected; /* with JSON nested */
} row_fixture;

static const row_fixture every_type = {
    .create = "CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, n MEDIUMINT, b "
              "BIT(9), y YEAR, f FLOAT, r DOUBLE, m DECIMAL(14,4), d DATE, t "
              "TIME(3), dt DATETIME(6), ts TIMESTAMP(2), c CHAR(4) CHARSET "
              "latin1, v VARCHAR(9) CHARSET gbk, x BINARY(3), e ENUM('a','é'), "
              "s SET('p','q'), g POINT, j JSON, z TEXT)",
    .op = BL_OP_INSERT,
    .layout = "0473686f7000017400130309100d0405f60a131211fe0ffefefefff5fc16010104080e040306"
              "02fe041200fe03f701f801040402feff070101a00306081c3ffcff000701010429026964016e"
              "0162017901660172016d01640174026474027473016301760178016501730167016a017a0a03"
              "fcff0005050201700171060602016102c3a90801000c03ffffe0",
    .rows = "ffffff00000400286beefeffff01017ccdcccc3d9c7500883ce4377e7ef204c72dfe0b5dd00f"
            "7ffffffd4499b244310500000665ed617819018002d55a010102031900000000000000010100"
            "0000000000000000f03f00000000000000403a00000000010039000b000100020c006105002d"
            "000501000b13000f1b000c21000f23000000000000000440f6040302813201780a0800000000"
            "0044a519",
    .expected = "\"before\":null,\"after\":{\"id\":4000000000,\"n\":-"
                "2,\"b\":257,\"y\":2024,\"f\":0.1,\"r\":1e300,\"m\":\"-"
                "1234567890.0500\",\"d\":\"2024-02-29\",\"t\":\"-"
                "00:00:00.070\",\"dt\":\"2024-01-02 03:04:05.000006\",\"ts\":\"2024-03-"
                "10T07:30:00.25Z\",\"c\":\"€\",\"v\":\"語\",\"x\":\"AQAA\",\"e\":\"é\",\"s\":\"p,"
                "q\",\"g\":{\"srid\":0,\"wkb\":\"AQEAAAAAAAAAAADwPwAAAAAAAABA\"},\"j\":{\""
                "a\": [1, 2.5, 1.50, \"x\", \"2020-01-02\"]},\"z\":null}",
};

static const row_fixture partial_json = {
    .create = "CREATE TABLE t (id INT PRIMARY KEY, j JSON)",
    .op = BL_OP_UPDATE,
    .partial_json = true,
    .layout = "0473686f70000174000203f5010402010100",
    .rows = "ffff0001000000410000000003004000190001001a0001001b000300021e000504000c2b0061"
            "6270616403000d00050100050200050300147878787878787878787878787878787878787878"
            "010100010000001a0000000206242e615b305d0003242e62030505000103242e6303050600",
    .expected = "\"before\":{\"id\":1,\"j\":{\"a\": [1, 2, 3], \"b\": 4, \"pad\": "
                "\"xxxxxxxxxxxxxxxxxxxx\"}},\"after\":{\"id\":1,\"j\":{\"a\": [2, 3], "
                "\"b\": 5, \"c\": 6, \"pad\": \"xxxxxxxxxxxxxxxxxxxx\"}}",
};

static const row_fixture mariadb_types = {
    .create = "CREATE TABLE t (u UUID, i INET6, c VARCHAR(200) COMPRESSED "
              "CHARSET latin1, x TEXT, UNIQUE (x))",
    .mariadb = true,
    .op = BL_OP_INSERT,
    .layout = "0473686f700001740005fefe8dfc0807fe10fe10c900021f",
    .rows = "1fe009d3b07384d9a04c9b8a0420010db80889657b99480700000200c3a9585a020000000000",
    .expected = "\"before\":null,\"after\":{\"u\":\"d3b07384-d9a0-4c9b-8a00-"
                "000000000000\",\"i\":\"2001:db8::\",\"c\":\"éaaaaaaaaaaaaaaaaaaaaaaaaa"
                "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
                "aaaaaaaaaaa\",\"x\":\"é\"}",
};

#endif
