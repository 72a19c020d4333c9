# SPDX-License-Identifier: MIT
# The assembler embeds these, so the compiler's own list of dependencies lacks them.
$(BUILD)/obj/user/report/page.o: user/report/page.css user/report/page.js
