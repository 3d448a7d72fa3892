"""Writes one small input of each format into a folder, for the fuzzer to start from."""

import gzip
import struct
import sys
from pathlib import Path

NPY_HEADER = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1), }\n"
TEXTS = [
    'Title,,\n\nuser,item,rating,date\na,"x ""y""\nz",4.5,13/02/2024 1:05 PM\nb,y,-2,1/2/24\n',
    "\ufeffsep=;\r\nname;2019;2020\r\np;1.234,5;1 000\r\nq;;3\r\nTotal;1;2\r\n",
    "1::007::3::1365029107\n2::8::1e1::20240315\n",
    "# user item plays time\na x 3 2024-03-15T10:00:00.25+05:30\n",
    "1:\n6,3,2005-09-06\n",
    "1,2003,Good, Bad\n2,NULL,Up\n",
    "id\ttitle\ttext\ttags\tavailable\n1\t\"Al\" b\tc d\t['a', 'b']\tyes\n",
    '{"record":"item","id":"x","title":"t","tags":["a"]}\n{"user":1,"item":"x","value":2.0}\n',
    '[{"user":"a","item":"x","value":1,"time":"Fri, 15 Mar 2024 14:30:00 GMT"},\n{"user":"b"}]',
    '[{"id":"x","text":"\\u00e9","tags":["a",["b"]],"available":true}]',
    "%%MatrixMarket matrix coordinate real symmetric\n% c\n3 3 2\n3 1 1e1\n2 2 -1\n",
    "%%MatrixMarket matrix array integer skew-symmetric\n2 2\n5\n",
    "1,0 qid:1 0:2.5 10:-5 # c\n2\n",
    "q1 0 d1 1\nq1 0 d2 0\n",
    "[1, 2.5\n3]",
    '<title>a</title><meta name=keywords content="a,b"><div class=nav hidden>&amp;</div><h1>b',
    "---\ntitle: >\n  a\ntags:\n- b\n---\n# c *d* [e](f)\n\n|g|\n|-|\n",
    '+++\ntags = ["a"]\n+++\n',
]
BINARIES = [
    b"\x93NUMPY\1\0" + struct.pack("<H", len(NPY_HEADER)) + NPY_HEADER + struct.pack("<2f", 1, 2),
    gzip.compress(b"a,x,1\n", mtime=0),
    b"\x28\xb5\x2f\xfd\x00\x58\x31\0\0a,x,1\n",
]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate([text.encode() for text in TEXTS] + BINARIES):
        (folder / f"seed-{number}").write_bytes(seed)
