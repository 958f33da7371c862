/** The proof that a stored file may be deleted. */
@NullMarked
package dev.cadastre.internal.gate;

import org.jspecify.annotations.NullMarked;
