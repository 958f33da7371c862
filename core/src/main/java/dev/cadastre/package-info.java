/** The public API. Start at {@link dev.cadastre.Cadastre}; every other package is internal. */
@NullMarked
package dev.cadastre;

import org.jspecify.annotations.NullMarked;
