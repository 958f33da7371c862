/** Reports a table's health, and keeps it. */
@NullMarked
package dev.cadastre.internal.maintain;

import org.jspecify.annotations.NullMarked;
