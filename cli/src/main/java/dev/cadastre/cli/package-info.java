/** The command line and its shell. */
@NullMarked
package dev.cadastre.cli;

import org.jspecify.annotations.NullMarked;
