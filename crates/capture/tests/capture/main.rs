mod formats;
mod hex_lines;
mod links;
mod support;
mod wireshark;
