from playwright.async_api import expect


async def test_staff_enter_the_local_stack_in_one_click(page):
    await page.goto("/sign-in?next=/console/")
    await page.get_by_role("button", name="Enter as the operator").click()
    await expect(page).to_have_url("/console/")
    [cookie] = await page.context.cookies()
    assert cookie["httpOnly"]
