/** Where each row belongs and what that gains. Pure code: no I/O and no table format. */
@NullMarked
package dev.cadastre.internal.layout;

import org.jspecify.annotations.NullMarked;
