-- Edits a CUDA file in Neovim with warpkit.lua loaded: `make test-neovim`.
local function await(what, ready)
  assert(vim.wait(120000, ready, 20), "timed out waiting for " .. what)
end

local function lens_text()
  local titles = vim.tbl_map(function(lens)
    return lens.command.title
  end, vim.lsp.codelens.get(0))
  return table.concat(titles, "\n")
end

local function hover_text()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_win_get_config(window).relative ~= "" then
      local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
      return table.concat(lines, "\n")
    end
  end
  return ""
end

local function test()
  local folder = vim.fn.tempname()
  vim.fn.mkdir(folder)
  vim.fn.writefile({
    "// A block of 128 threads with TILE floats.",
    "/* é */ __global__ void __launch_bounds__(128) blur(float *x)",
    "{",
    "    __shared__ volatile float tile[TILE];",
    "    tile[threadIdx.x] = 1;",
    "    *x = tile[7];",
    "}",
  }, folder .. "/blur.cu")
  local entry = { directory = folder, file = "blur.cu", command = "nvcc -arch=sm_86 -DTILE=8192" }
  vim.fn.writefile({ vim.json.encode({ entry }) }, folder .. "/compile_commands.json")

  vim.cmd("edit " .. folder .. "/blur.cu")
  await("a warning", function()
    return #vim.diagnostic.get(0) == 1
  end)
  local warning = vim.diagnostic.get(0)[1]
  local line = vim.fn.getline(warning.lnum + 1)
  assert(line:sub(warning.col + 1, warning.end_col) == "blur", vim.inspect(warning))
  assert(warning.message:find("Occupancy is 25%", 1, true), warning.message)
  await("a lens", function()
    return lens_text():find("sm_86: 25% occupancy at 128 threads", 1, true) ~= nil
  end)

  vim.api.nvim_win_set_cursor(0, { warning.lnum + 1, warning.col })
  vim.cmd("normal K")
  await("a hover", function()
    return hover_text():find("shed 8192 bytes") ~= nil
  end)

  vim.cmd("4s/TILE/TILE \\/ 8/ | write")
  await("the warning to go", function()
    return #vim.diagnostic.get(0) == 0 and lens_text():find("100% occupancy", 1, true) ~= nil
  end)

  vim.cmd("6s/tile/tyle/ | write")
  await("nvcc's error", function()
    local found = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })[1]
    return found ~= nil and found.lnum == 5 and found.message:find("tyle") ~= nil
  end)
end

local passed, problem = pcall(test)
print(passed and "The language server passed in Neovim.\n" or problem .. "\n")
vim.cmd(passed and "qall!" or "cquit")
