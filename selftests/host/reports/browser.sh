# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Headless Chromium, driven over its DevTools pipe. Every message from it goes to browser.log.

# browser METHOD [PARAMETERS]: leaves the answer in $reply.
browser() {
	local id=$((++browser_calls))

	printf '{"id":%d,"method":"%s","params":%s%s}\0' "$id" "$1" "${2:-{\}}" "$browser_session" >&7
	while IFS= read -r -d '' -t 120 reply <&8; do
		printf '%s\n' "$reply" >>browser.log
		[[ $reply != "{\"id\":$id,\"error\""* ]] || fail "$1: $reply"
		[[ $reply != "{\"id\":$id,"* ]] || return 0
	done
	fail "no answer to $1: $(tail -n 5 browser.err)"
}

browser_start() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update '--window-size=1280,900'
		'--host-resolver-rules=MAP * ~NOTFOUND' --user-data-dir="$PWD/profile")
	local domain

	command -v chromium >/dev/null || skip "chromium is not installed"
	# Chromium refuses to start its sandbox as root.
	((EUID)) || flags+=(--no-sandbox)
	mkfifo to_browser from_browser
	HOME=$PWD chromium "${flags[@]}" --remote-debugging-pipe about:blank \
		3<to_browser 4>from_browser >browser.err 2>&1 9>&- &
	browser_pid=$! browser_calls=0 browser_session=
	exec 7>to_browser 8<from_browser
	browser Target.createTarget '{"url":"about:blank"}'
	browser Target.attachToTarget "$(jq -c '.result + {flatten: true}' <<<"$reply")"
	browser_session=",\"sessionId\":$(jq .result.sessionId <<<"$reply")"
	for domain in Page Runtime Log Network; do
		browser "$domain.enable"
	done
}

# It leaves when its pipe closes.
browser_stop() {
	[[ ${browser_pid:-} ]] || return 0
	exec 7>&- 8<&-
	wait "$browser_pid" || true
}

# evaluate JAVASCRIPT: leaves its value in $value.
evaluate() {
	browser Runtime.evaluate "$(jq -cn --arg code "$1" \
		'{expression: $code, returnByValue: true, awaitPromise: true}')"
	value=$(jq -r '.result | (.exceptionDetails | values | error(tostring)), .result.value' <<<"$reply")
}

browser_open() {
	browser Page.navigate "{\"url\":\"file://$PWD/$1\"}"
	evaluate 'new Promise(done => document.readyState === "complete" ? done() : onload = done)
		.then(() => location.pathname)'
	expect_eq "$value" "$PWD/$1" "the open page"
}

# click SELECTOR TEXT: with the mouse, on the first such element that has that text.
click() {
	local action

	evaluate "{
		const node = [...document.querySelectorAll('$1')].find(n => n.textContent === '$2');
		node.scrollIntoView({block: 'center'});
		const box = node.getBoundingClientRect();
		\`\"x\":\${box.x + box.width / 2},\"y\":\${box.y + box.height / 2}\`; }"
	for action in mousePressed mouseReleased; do
		browser Input.dispatchMouseEvent \
			"{\"type\":\"$action\",$value,\"button\":\"left\",\"clickCount\":1}"
	done
}
