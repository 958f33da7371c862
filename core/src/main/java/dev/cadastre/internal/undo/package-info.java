/** Takes back the last optimize: the table's design, and its files. */
@NullMarked
package dev.cadastre.internal.undo;

import org.jspecify.annotations.NullMarked;
