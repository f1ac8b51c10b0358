#!/usr/bin/env bash
# Runs a command, and kills it with all that it started once standard input closes: that is, when the recipe that
# holds the other end dies, even by kill -9. Start it with setsid, which gives it a process group of its own.
exec 3<&0 </dev/null
{
  trap '' TERM
  read -r _ <&3
  kill -KILL 0
} &
exec "$@" 3<&-
