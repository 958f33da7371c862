/** Reads users' files, exactly, and appends them to tables. */
@NullMarked
package dev.cadastre.internal.load;

import org.jspecify.annotations.NullMarked;
