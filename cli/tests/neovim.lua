-- Drives the language server from a real editor, set up as docs/editors.md says.
-- Run it from the top of the checkout: nvim --clean -l cli/tests/neovim.lua FOLDER_OF_THE_COMMAND

vim.env.PATH = vim.fn.fnamemodify(assert(arg[1], "name the folder of `protos`"), ":p") .. ":" .. vim.env.PATH
local page = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
assert(loadstring(page:match("```lua\n(.-)```")))()
vim.cmd("filetype on")
local status
vim.lsp.config("protos", { on_exit = function(code) status = code end })

local folder = vim.fn.tempname() .. " gäme"
vim.fn.mkdir(folder, "p")
vim.fn.writefile(vim.fn.readfile("examples/host-app/protos-api.json"), folder .. "/protos-api.json")
vim.fn.writefile({ "// Brings someone back.", "heal: (who) => who" }, folder .. "/lib.protos")
vim.fn.writefile({
  'World: import("game:world")\r',
  'Lib: import("./lib.protos")\r',
  'print(["😀é",World.enemyCont()])\r',
  "Lib.heal(1)\r",
}, folder .. "/main.protos")
vim.cmd.edit(vim.fn.fnameescape(folder .. "/main.protos"))
local buffer = vim.api.nvim_get_current_buf()

local function await(what, test)
  assert(vim.wait(20000, test, 10), what)
  io.write("ok: ", what, "\n")
end

local function line(number)
  return vim.api.nvim_buf_get_lines(buffer, number - 1, number, true)[1]
end

-- Asks with the cursor just after `text`.
local function ask(method, number, text)
  vim.wo.virtualedit = "onemore"
  vim.api.nvim_win_set_cursor(0, { number, select(2, line(number):find(text, 1, true)) })
  local client = vim.lsp.get_clients({ bufnr = buffer })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return assert(client:request_sync("textDocument/" .. method, params, 20000, buffer)).result
end

local found
await("a misspelt member is underlined, after an emoji", function()
  found = vim.diagnostic.get(buffer)[1]
  return found and line(3):sub(found.col + 1, found.end_col) == "enemyCont" and found.message:find("`enemyCount`") ~= nil
end)
vim.api.nvim_buf_set_text(buffer, 2, found.col, 2, found.end_col, { "enemyCount" })
await("the fix clears it", function() return #vim.diagnostic.get(buffer) == 0 end)

await("hover has the Rust doc comment", function()
  return ask("hover", 1, "Wor").contents.value:find("Bodies, walls and saves") ~= nil
end)
await("symbols", function() return #ask("documentSymbol", 1, "W") == 2 end)
await("highlighting", function()
  local tokens = vim.lsp.semantic_tokens.get_at_pos(buffer, 2, found.col) or {}
  return tokens[1] ~= nil and tokens[1].type == "method"
end)

vim.lsp.buf.format({ timeout_ms = 20000 })
await("formatting", function()
  return line(3) == 'print(["😀é", World.enemyCount()])' and vim.api.nvim_buf_line_count(buffer) == 4
end)

vim.api.nvim_buf_set_lines(buffer, -1, -1, true, { "World.spawn(1, World." })
await("completion in a half-written line", function()
  return vim.iter(ask("completion", 5, ", World.")):any(function(item) return item.label == "nearestEnemy" end)
end)
await("signature help there", function()
  local lines, active = vim.lsp.util.convert_signature_help_to_markdown_lines(ask("signatureHelp", 5, "1, "), "protos")
  return lines[active[1] + 1]:sub(active[2] + 1, active[4]) == "role: Role"
end)

ask("hover", 4, "Lib.h")
vim.lsp.buf.definition()
await("definition in another file", function()
  return vim.fn.expand("%:t") == "lib.protos" and vim.api.nvim_win_get_cursor(0)[1] == 2
end)

vim.lsp.get_clients()[1]:stop()
await("a clean exit", function() return status == 0 end)
vim.fn.delete(folder, "rf")
