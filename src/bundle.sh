#!/usr/bin/env bash
# Trunk's last step. For a release, it cuts each binary into a main part and parts that are fetched on demand.
# It bundles the loader, and puts all that belongs to this build alone in a folder named for its contents.
set -euo pipefail
shopt -s nullglob

readonly SITE=$TRUNK_STAGING_DIR WORK=target/loader
readonly BINARIES=${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown
readonly FEATURES=(--enable-simd --enable-bulk-memory --enable-nontrapping-float-to-int --enable-reference-types
  --enable-multivalue)

# Replaces the splitter's script, which fetches by itself, with one that only lists the files of each part.
list_parts() {
  echo "import {loaderOf} from '../parts.js';"
  awk -v binary="$1" '
    /^\/\* .* \*\/$/ { gsub(/[,*\/]/, ""); sharers = $0 }
    /^const __chunk_/ { n = split(sharers, part); while (n) { files[part[n]] = files[part[n]] "\"" binary substr($2, 2) ".wasm\", "; n-- } }
    /^export const __wasm_split_load_/ {
      name = substr($3, 19)
      printf "export const %s = loaderOf([%s\"%s_%s.wasm\"]);\n", $3, files[name], binary, name
    }'
}

# cut_up BINARY PROFILE WASM-OPT-FLAGS...
cut_up() {
  local binary=$1 dir=$WORK/$1 file name
  mkdir "$dir"
  wasm-split-cli "$BINARIES/$2/$binary.wasm" "$dir" --out-name main >/dev/null
  shift 2
  wasm-bindgen "$dir/main.wasm" --out-dir "$dir" --out-name glue --target web --keep-lld-exports --no-demangle \
    --omit-default-module-path
  list_parts "$binary" <"$dir/__wasm_split.js" >"$dir/parts.js"
  mv "$dir/parts.js" "$dir/__wasm_split.js"
  for file in "$dir"/{glue_bg,split_*,chunk_*}.wasm; do
    name=_$(basename "$file")
    name=${name/_split/}
    # Copies of a generic function then stand side by side, where gzip sees how alike they are.
    wasm-opt --quiet "${FEATURES[@]}" "$@" --reorder-functions-by-name --strip-debug --strip-producers "$file" \
      -o "$WORK/build/$binary${name/_glue_bg/}" 2> >(grep -v 'unknown name subsection' >&2)
  done
}

# keep_whole BINARY: for a development build, takes what Trunk has made.
keep_whole() {
  mkdir "$WORK/$1"
  mv "$SITE/$1.js" "$WORK/$1/glue.js"
  mv "$SITE/$1_bg.wasm" "$WORK/build/$1.wasm"
}

# bundle ENTRY FORMAT
bundle() { esbuild "$WORK/$1" --bundle --format="$2" --minify --target=es2022 --log-level=error; }

rm -rf "$WORK"
grep -v -e '<link data-trunk' -e '<!-- src/bundle.sh' "$SITE/index.html" >"$SITE/page"
mv "$SITE/page" "$SITE/index.html"
# The development server reloads the page with an inline script, which the policy would refuse.
if grep -q __TRUNK_ADDRESS__ "$SITE/index.html"; then
  grep -v Content-Security-Policy "$SITE/index.html" >"$SITE/page"
  mv "$SITE/page" "$SITE/index.html"
fi
mkdir -p "$WORK/build"
cp -R src/loader/. "$WORK"
if [ "$TRUNK_PROFILE" = release ]; then
  rm "$SITE"/{app,worker}{.js,_bg.wasm}
  cut_up app page -Oz --converge &
  # A function inlined into a long loop would stay unoptimised for the whole of the first load.
  cut_up worker release -O3 --one-caller-inline-max-function-size=0
  wait $!
else
  keep_whole app
  keep_whole worker
fi

bundle worker.js iife >"$WORK/worker.txt"
cat style/{theme,shell,embedded,timeline,panels,analysis,waits,program,parallel,sides,popups}.css | esbuild --loader=css --minify >"$WORK/styles.txt"
echo "export {default as WORKER} from './worker.txt'; export {default as STYLES} from './styles.txt';" >"$WORK/texts.js"
echo "export const WORKER: string, STYLES: string;" >"$WORK/texts.d.ts"
bundle embedded.js esm >"$WORK/build/embedded.js"
cp src/loader/types.d.ts "$SITE/spanloom.d.ts"
bundle offline.js esm >"$SITE/offline.js"

build=build-$(find "$WORK/build" "$SITE" src/loader -type f -exec shasum {} + | cut -c 1-40 | sort | shasum | cut -c 1-10)
{
  # Each address is spelt out, so that a site's bundler finds the files too.
  echo "/** @type {Record<string, URL>} */ export const FILES = {"
  for file in "$WORK"/build/*; do
    # Vite would make a small file a data: address, which a strict policy refuses.
    query=$([ "$(wc -c <"$file")" -ge 4096 ] || echo '?no-inline')
    echo "'${file##*/}': new URL('./$build/${file##*/}$query', import.meta.url),"
  done
  echo "};"
} >"$WORK/files.js"
bundle spanloom.js esm >"$SITE/spanloom.js"
mv "$WORK/build" "$SITE/$build"

paths=$(cd "$SITE" && find . -type f ! -name index.html ! -name '*.d.ts' | sort | sed "s/.*/'&',/")
echo "export const BUILD = '$build', SITE = ['./', $paths];" >"$WORK/service-worker/site.js"
bundle service-worker/main.js iife >"$SITE/service-worker.js"
