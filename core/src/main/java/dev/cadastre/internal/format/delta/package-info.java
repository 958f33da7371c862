/** Delta Lake tables, whose log is read and written by its protocol. */
@NullMarked
package dev.cadastre.internal.format.delta;

import org.jspecify.annotations.NullMarked;
