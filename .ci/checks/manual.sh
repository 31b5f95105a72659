# The commands that the README and the walk-through show, as they are written there.
#
# A page's ```sh blocks run in order, in one shell, in an empty folder. A ```text block quotes the output of the
# ```sh block before it: each of its lines must appear there, in order, and `...` stands for anything left out.
# The README's ```console blocks run first, in the checkout, and install the program that the others use.
source .ci/lib.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

building=$(sed -n '/^```console/,/^```$/{/^```/!p}' README.md)
# .ci/run has called this one.
grep -qx 'cargo test' <<<"$building"
rm -f postroad-report/report.html
CARGO_INSTALL_ROOT=$work CARGO_TERM_QUIET=true bash -euo pipefail -c "$(grep -vx 'cargo test' <<<"$building")"
[[ -s postroad-report/report.html && -x $work/bin/postroad ]]
export PATH=$work/bin:$PATH
# With a second binary anywhere in the repository, `cargo install --git URL` would ask for a package's name.
for manifest in Cargo.toml firmware/Cargo.toml interop/oracles/Cargo.toml; do
  cargo metadata --no-deps --format-version 1 --manifest-path "$manifest"
done | grep -o '"kind":\["bin"\]' | wc -l | grep -qx 1

# Writes the page's commands to $2/script, which sends the output of block N to $2/N.output, and its quotations to $2/N.quoted.
extract() {
  awk -v to="$2" '
    fence == "" && match($0, /^ *```/) {
      indent = RLENGTH - 3
      fence = "[" substr($0, RLENGTH + 1) "]"
      gsub(/[ \r]/, "", fence)
      if (fence == "[sh]") printf "exec >\"%s/%d.output\" 2>&1\n", to, ++blocks >(to "/script")
      if (fence == "[text]" && !blocks) problem = "line " FNR ": quoted output before any command"
      next
    }
    /^ *``` *\r?$/ { fence = ""; next }
    fence == "[sh]" { print substr($0, indent + 1) >(to "/script") }
    fence == "[text]" { print substr($0, indent + 1) >(to "/" blocks ".quoted") }
    END {
      if (fence != "") problem = "a block is not closed"
      if (!blocks) problem = "no ```sh block"
      if (problem != "") { print FILENAME ": " problem >"/dev/stderr"; exit 1 }
    }' "$1"
}

# Prints the first line of $1 that does not appear in $2, after the lines before it. Runs of spaces count as one.
first_missing() {
  awk -v output="$2" '
    function has(line, quoted,    parts, count, part, at) {
      count = split(quoted, parts, /\.\.\./)
      for (part = 1; part <= count; part++) {
        if (parts[part] == "") continue
        if (!(at = index(line, parts[part]))) return 0
        line = substr(line, at + length(parts[part]))
      }
      return 1
    }
    { $1 = $1 }
    $0 == "" || $0 == "..." { next }
    {
      while ((getline line <output) > 0) {
        gsub(/[ \t]+/, " ", line)
        if (has(" " line " ", " " $0 " ")) next
      }
      print
      exit
    }' "$1"
}

check_page() {
  local page=$1 blocks quoted missing
  blocks=$(mktemp -d -p "$work")
  extract "$page" "$blocks"
  mkdir "$blocks/empty"
  if ! (cd "$blocks/empty" && bash -euo pipefail "$blocks/script" </dev/null); then
    cat "$(ls -v "$blocks"/*.output | tail -n 1)" >&2
    echo "$page: a command failed in \`\`\`sh block $(ls "$blocks"/*.output | wc -l)" >&2
    exit 1
  fi
  for quoted in $(find "$blocks" -maxdepth 1 -name '*.quoted'); do
    missing=$(first_missing "$quoted" "${quoted%.quoted}.output")
    if [[ -n $missing ]]; then
      cat "${quoted%.quoted}.output" >&2
      echo "$page: the output above lacks: $missing" >&2
      exit 1
    fi
  done
  echo "$page: its commands run, and print what it quotes"
}

for page in README.md docs/walk-through.md; do
  check_page "$page"
done
