# Tcl's functions that Jim lacks, or defines otherwise.

proc ::tcl::mathfunc::max {first args} {
    foreach value $args { if {double($value) > double($first) || $value > $first} { set first $value } }
    expr {+$first}
}

proc ::tcl::mathfunc::min {first args} {
    foreach value $args { if {double($value) < double($first) || $value < $first} { set first $value } }
    expr {+$first}
}

proc ::tcl::mathfunc::pow {base exponent} { expr {double($base) ** $exponent} }

proc ::tcl::mathfunc::bool {value} { expr {$value ? 1 : 0} }

proc ::tcl::mathfunc::entier {value} { expr {wide($value)} }

proc ::tcl::mathfunc::isqrt {value} {
    if {$value < 0} { error "square root of negative argument" }
    set root [expr {wide(sqrt($value))}]
    expr {$root * $root > $value ? $root - 1 : $root}
}
