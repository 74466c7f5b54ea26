#!/bin/sh
# Every hook starts here. Most find no loop, and end without starting another process.
#
#   gate.sh [KIND [CLIENT [REGISTRATION [PYTHON]]]]
#
# KIND is stop (the default), prompt, tool, other, or watch-EVENT. Stdin is left for Python.
# wrought_tui/system/paths.py spells the same paths.

kind=${1:-stop} client=${2-} registration=${3-} python=${4-}
state=${XDG_STATE_HOME:-${HOME-}/.local/state}/wrought-tui
flag=open session=''
[ "$kind" != tool ] || flag=tool
[ "$client" != claude ] || session=${CLAUDE_CODE_SESSION_ID-}

# Sets $real to the folder's path without symbolic links, or to nothing.
resolve_folder() {
    real='' origin=${PWD-}
    if [ -n "$1" ] && CDPATH='' cd -P -- "$1" 2>/dev/null; then
        real=$PWD
        cd -- "$origin" 2>/dev/null || :
    fi
}

# Sets $root to the nearest project at or above a folder. A nested repository or worktree
# is a project of its own, and never meets its parent's loop.
find_root() {
    root=$1
    while [ -n "$root" ]; do
        if [ -e "$root/.git" ] || [ -e "$root/.claude/wrought" ] || [ -e "$root/.wrought" ] ||
            [ -e "$root/.claude/wrought-loop-state.json" ]; then
            return 0
        fi
        root=${root%/*}
    done
    return 1
}

# Succeeds if the flag file exists and applies to this session. Its first line names a session,
# or is empty for all. Sets $place to its second line.
flag_applies() {
    [ -f "$1" ] || return 1
    owner='' place=''
    { read -r owner; IFS= read -r place; } 2>/dev/null <"$1"
    [ -z "$owner" ] || [ -z "$session" ] || [ "$owner" = "$session" ]
}

# Succeeds if the state file is one that wrought left behind: its first key is "active": false.
is_inactive() {
    [ -f "$1" ] || return 1
    first='' second=''
    { read -r first; read -r second; } 2>/dev/null <"$1"
    case $first$second in
    '{"active":false'* | '{"active": false'* | '{ "active": false'*) return 0 ;;
    esac
    return 1
}

project_has_work() {
    find_root "$1" || return 1
    private=$root/.claude/wrought mirror=$root/.claude/wrought-loop-state.json
    if flag_applies "$private/$flag"; then return 0; fi
    if [ "$flag" = open ] && [ -e "$private/handoff.json" ]; then return 0; fi
    [ "$kind" = stop ] && [ -e "$mirror" ] || return 1
    if [ -e "$private/loop.json" ]; then
        # shellcheck disable=SC3013 # -nt is in every sh, and in POSIX since 2024
        [ "$mirror" -nt "$private/loop.json" ]
    else
        ! is_inactive "$mirror"
    fi
}

# These flags also stand for a checkout whose own are gone, as after `git clean`.
investigation_has_work() {
    for file in "$state"/flags/*."$flag"; do
        if ! flag_applies "$file" || [ -z "$place" ]; then continue; fi
        case $launched/ in "$place"/*) return 0 ;; esac
        case $here/ in "$place"/*) return 0 ;; esac
    done
    return 1
}

cook_marker_is_live() {
    [ "$kind" = stop ] || [ "$kind" = prompt ] || return 1
    for file in "${HOME-}"/.claude/cooking/active-[1-9]*; do
        if kill -0 "${file##*-}" 2>/dev/null; then return 0; fi
    done
    return 1
}

# Sets $program, unless the recorded interpreter will do. A client that was started from a
# desktop may lack ~/.local/bin, where pipx and uv install.
find_program() {
    program=''
    if [ -f "$python" ] && [ -x "$python" ]; then return 0; fi
    for program in wrought-tui-hook "${HOME-}/.local/bin/wrought-tui-hook"; do
        if command -v "$program" >/dev/null; then return 0; fi
    done
    return 1
}

missing='wrought-tui is not installed, or has moved, so no loop is verified. Install it with'
missing="$missing 'pipx install PATH_OR_GIT_URL', then run 'wrought-tui doctor'."

# shellcheck disable=SC2317,SC2329 # called by a trap
say_missing() {
    case $kind in stop | prompt) printf '{"systemMessage": "%s"}\n' "$missing" ;; esac
}

run_hook() {
    [ -z "$registration" ] || set -- --as "$registration" "$@"
    [ -z "$client" ] || set -- --client "$client" "$@"
    # This runs only if exec doesn't: Gemini would take the shell's 127 for a block.
    trap 'say_missing; exit 0' EXIT
    # shellcheck disable=SC3044 # without it, bash skips the trap when exec fails
    [ -z "${BASH_VERSION-}" ] || shopt -s execfail
    if find_program; then
        [ -z "$program" ] || exec "$program" "$@"
        [ -n "$program" ] || exec "$python" -P -m wrought_tui.hook "$@"
    fi
    exit
}

# Appends a path to the JSON list in $paths.
add_watch_path() {
    case $1 in *[[:cntrl:]]*) return ;; esac
    rest=$1 quoted=''
    while before=${rest%%[\"\\]*} && [ "$before" != "$rest" ]; do
        rest=${rest#"$before"}
        quoted=$quoted$before\\${rest%"${rest#?}"}
        rest=${rest#?}
    done
    paths="${paths:+$paths, }\"$quoted$rest\""
}

# Claude Code forgets the watch at each cd, and can't watch a file whose folder doesn't exist yet.
# So the user's wake file is the one that always works.
print_watch() {
    [ "${CLAUDE_CODE_SESSION_ATTENDED-}" != 0 ] || return 0
    [ -d "$state" ] || (umask 077 && command -p mkdir -p -- "$state") 2>/dev/null
    paths='' notice=''
    add_watch_path "$state/wake"
    find_root "${launched:-$here}" || root=${launched:-$here}
    add_watch_path "$root/.claude/wrought/wake"
    [ "$1" != SessionStart ] || find_program || notice="\"systemMessage\": \"$missing\", "
    printf '{%s"hookSpecificOutput": {"hookEventName": "%s", "watchPaths": [%s]}}\n' \
        "$notice" "$1" "$paths"
}

resolve_folder "${CLAUDE_PROJECT_DIR-}" && launched=$real
resolve_folder "${PWD-}" && here=$real

case $kind in
watch-*) print_watch "${kind#watch-}" ;;
*)
    if project_has_work "$launched" || project_has_work "$here"; then
        run_hook --project "$root"
    elif investigation_has_work || cook_marker_is_live; then
        run_hook
    fi
    ;;
esac
exit 0
