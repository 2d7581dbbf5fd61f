# Runs one unit of Valkey's suite on a server that is already up, and prints what happens as lines of "@ STATUS HEX".
# Arguments: the unit, how deeply its blocks may nest, a scratch folder, and then options of the suite's test_helper.tcl.

set argv [lassign $argv unit nesting scratch]

# The helper's last statement starts the suite's own coordinator, whose job this script does.
set file [open tests/test_helper.tcl]
set helper [read $file]
close $file
eval [string range $helper 0 [string last "\nif \{\$::client\}" $helper]]
set ::test_server_fd stdout
set ::tmproot $scratch

set ::test_in_multi none
proc send_data_packet {channel status text {elapsed 0}} {
    puts "\n@ $status [binary encode hex [encoding convertto utf-8 [string range $text 0 2000]]]"
    flush stdout
    # A test that fails inside a transaction must not take the following ones with it.
    if {$status eq "err" && $::cur_test eq $::test_in_multi} {
        catch {suite_r discard}
    }
}

# A command that fails between two tests is reported by itself, and does not end the block.
rename r suite_r
proc r {args} {
    if {[string equal -nocase [lindex $args 0] multi]} {
        set ::test_in_multi $::cur_test
    }
    if {$::cur_test ne ""} {
        return [suite_r {*}$args]
    }
    if {[catch {suite_r {*}$args} reply]} {
        send_data_packet stdout err "[lrange $args 0 2] in $::curfile\n$reply"
    }
    return $reply
}

# The suite keeps some blocks away from servers that others may be using. This server is the unit's own, so it can run
# them. Blocks that are nested more deeply need a second server.
if {$nesting > 0} {
    rename start_server suite_start_server
    proc start_server {options {code undefined}} {
        if {[llength $::servers] >= $::nesting} return
        if {[llength $options] == 2} {
            set options [string map {external:skip own-server} $options]
        }
        # The next block expects a new server, so it must not find a password.
        uplevel 1 [list suite_start_server $options "$code\ncatch {suite_r config set requirepass {}}"]
    }
}

execute_test_file unit/$unit
